"""A class's manifest.json, once all its maps are written."""

from roadtest.files import write_whole
from roadtest.pipeline.plan import Behaviour, Plan
from roadtest.pipeline.records import Converted, read_record
from roadtest.scenes.folders import MANIFEST, manifest_text, map_name


def write_manifest(plan: Plan, dialect: str, behaviour: Behaviour) -> None:
    layout, readable = plan.layout, set[str]()
    for shard in range(len(plan.shards(behaviour.scenes))):
        readable.update(read_record(layout.converted(dialect, behaviour.folder, shard), Converted).hashes)
    sources = {
        map_name(index): scene.path.name
        for index, scene in enumerate(behaviour.scenes)
        if scene.name in readable and not scene.ready
    }
    folder = layout.maps(dialect, behaviour.folder)
    for path in folder.glob("map_*.bin"):
        if path.name not in sources:
            path.unlink()
    write_whole(folder / MANIFEST, manifest_text(sources))
