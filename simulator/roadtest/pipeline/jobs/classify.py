"""Sorting one folder of scenes into classes."""

from roadtest.classes.table import CLASSES, OTHER, classify
from roadtest.errors import SceneError
from roadtest.pipeline.keys import Keys
from roadtest.pipeline.plan import Plan, Sorted
from roadtest.pipeline.records import read_record, write_record
from roadtest.pipeline.runner import log, retry_next_run, with_progress
from roadtest.scenes.reading import SceneChanged, read_scene


def classify_shard(plan: Plan, key: str) -> None:
    found, settings = Sorted(), plan.settings
    indices = plan.shards(plan.unsorted)[Keys(plan).classify.index(key)]
    for index in with_progress(indices, len(indices), "Classifying"):
        source = plan.unsorted[index]
        try:
            scene = read_scene(source.path, sha256=source.sha256, heading_unit=settings.heading_unit)
        except SceneError as error:
            if isinstance(error, SceneChanged):
                retry_next_run(plan.layout, key)
            found.unreadable[source.name] = str(error).encode(errors="backslashreplace").decode()
            log.info("Left out %s", error)
            continue
        found.classes[source.name] = dict(classify(scene, settings.class_rules)) or {OTHER: None}
    write_record(plan.layout.classified(key), found)


def gather_classes(plan: Plan) -> None:
    """Join the shards, and lay the user's own classes over them."""
    keys, found = Keys(plan), Sorted()
    for key in keys.classify:
        shard = read_record(plan.layout.classified(key), Sorted)
        found.classes |= shard.classes
        found.unreadable |= shard.unreadable
    for scene in plan.overrides.keys() & found.classes.keys():
        found.classes[scene] = {name: {"override": True} for name in plan.overrides[scene]}
    counts = {name: sum(name in own for own in found.classes.values()) for name in (*CLASSES, OTHER)}
    log.warning("Sorted the scenes: %s.", ", ".join(f"{count:,} {name}" for name, count in counts.items()))
    write_record(plan.layout.classes(keys.classes), found)
