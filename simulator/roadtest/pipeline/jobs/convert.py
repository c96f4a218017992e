"""JSON scenes to maps and their manifest. Ready maps are checked, and stay where they lie."""

from contextlib import suppress

from roadtest.errors import SceneError
from roadtest.files import write_whole
from roadtest.pipeline.keys import Keys
from roadtest.pipeline.plan import Behaviour, Plan
from roadtest.pipeline.records import Converted, read_record, write_record
from roadtest.pipeline.runner import log, retry_next_run, with_progress
from roadtest.scenes.formats.pufferdrive_map import content_hash, encode_map
from roadtest.scenes.reading import SceneChanged, read_scene


def convert(plan: Plan, dialect: str, behaviour: Behaviour, shard: int) -> None:
    keys, indices = Keys(plan), plan.shards(behaviour.scenes)[shard]
    record = Converted(members=keys.members(behaviour, shard))
    _drop_outdated_records(keys, dialect, behaviour)
    for index in with_progress(indices, len(indices), f"Converting {behaviour.name}"):
        source = behaviour.scenes[index]
        try:
            scene = read_scene(
                source.path,
                name=source.name,
                sha256=source.sha256,
                heading_unit=plan.settings.heading_unit,
                dialect=dialect,
            )
        except SceneError as error:
            if isinstance(error, SceneChanged):
                retry_next_run(plan.layout, keys.convert(dialect, behaviour, shard))
            record.unreadable[source.name] = str(error).encode(errors="backslashreplace").decode()
            log.info("Left out %s", error)
            continue
        if not source.ready:
            write_whole(plan.map_path(behaviour, index, dialect), encode_map(scene, index))
        record.hashes[source.name] = content_hash(scene)
        if scene.notes:
            record.notes[source.name] = "; ".join(scene.notes)
            log.info("%s: %s", source.path, record.notes[source.name])
    _tell(behaviour, "could not be read", record.unreadable)
    _tell(
        behaviour, "were read with a note", {name: f"{name}: {note}" for name, note in record.notes.items()}
    )
    write_record(plan.layout.converted(dialect, behaviour.folder, shard), record)


def _drop_outdated_records(keys: Keys, dialect: str, behaviour: Behaviour) -> None:
    """This job may overwrite their maps, so they must not hold again when a change is undone."""
    count = len(keys.plan.shards(behaviour.scenes))
    for path in keys.plan.layout.converted(dialect, behaviour.folder, 0).parent.glob("[0-9]*.json"):
        shard = int(path.stem)
        with suppress(FileNotFoundError):  # the class's other jobs do the same
            if shard >= count or read_record(path, Converted).members != keys.members(behaviour, shard):
                path.unlink()


def _tell(behaviour: Behaviour, what: str, causes: dict[str, str]) -> None:
    if causes:
        log.warning(
            "In %s, %d of the scenes %s. The first is %s",
            behaviour.name,
            len(causes),
            what,
            *[*causes.values()][:1],
        )
