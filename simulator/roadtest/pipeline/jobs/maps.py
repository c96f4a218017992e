"""The maps of one shard, for the jobs that come after conversion."""

from roadtest.engine.dialects import DRIVE_2
from roadtest.pipeline.plan import Behaviour, Plan
from roadtest.pipeline.records import Converted, read_record
from roadtest.scenes.reading import read_scene
from roadtest.scenes.scene import Scene


class ShardMaps:
    def __init__(self, plan: Plan, behaviour: Behaviour, shard: int) -> None:
        self._plan, self._behaviour = plan, behaviour
        self._indices = {
            behaviour.scenes[index].name: index for index in plan.shards(behaviour.scenes)[shard]
        }
        # Of the readable scenes, in the folder's order.
        self.hashes = read_record(plan.layout.converted(DRIVE_2, behaviour.folder, shard), Converted).hashes

    def read(self, name: str, dialect: str = DRIVE_2) -> Scene:
        index = self._indices[name]
        source, path = self._behaviour.scenes[index], self._plan.map_path(self._behaviour, index, dialect)
        if source.ready:
            return read_scene(
                path, name=name, sha256=source.sha256, heading_unit=self._plan.settings.heading_unit
            )
        return read_scene(path, name=name, heading_unit="radians")
