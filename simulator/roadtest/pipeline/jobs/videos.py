"""Videos of stored episodes. Each has a stamp, so that none is drawn twice."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from roadtest.errors import RoadtestError
from roadtest.files import file_name
from roadtest.pipeline.keys import Keys
from roadtest.pipeline.plan import Behaviour, Candidate, Plan
from roadtest.pipeline.records import Stamp, read_record, write_record
from roadtest.pipeline.runner import log, with_progress
from roadtest.render.panel import load_panels
from roadtest.render.selection import choose_scenes
from roadtest.render.video import write_video


class Studio:
    """For one policy in one class."""

    def __init__(self, plan: Plan, candidate: Candidate, behaviour: Behaviour, threads: int) -> None:
        self.plan, self.candidate, self.behaviour, self.threads = plan, candidate, behaviour, threads
        self.keys, self.settings = Keys(plan), plan.settings.render
        self.indices = {scene.name: index for index, scene in enumerate(behaviour.scenes)}
        shards = range(len(plan.shards(behaviour.scenes)))
        paths = [plan.layout.scored(candidate.folder, behaviour.folder, shard).absolute() for shard in shards]
        tables = [pq.ParquetFile(path).read(use_threads=False) for path in paths]
        self.episodes = pa.concat_tables(tables, promote_options="permissive")

    def render_part(self, part: int) -> None:
        """A video that fails is reported, and tried again by the next run. It stops nothing else."""
        ranked = list(choose_scenes(self.episodes, self.settings.maps).items())
        chosen = dict(ranked[part :: self.plan.video_parts(self.behaviour)])
        for scene, error in self._render({k: v for k, v in chosen.items() if not self._current(k)}).items():
            log.warning("No video of %s in %s: %s", self.candidate.info.policy, scene, error)
        record = self.plan.layout.rendered(self.candidate.folder, self.behaviour.folder, part)
        write_record(record, [self._path(scene).name for scene in chosen])

    def render_one(self, scene_file: str, suffix: str) -> None:
        self.settings = msgspec.structs.replace(self.settings, format=suffix)
        chosen = {k: v for k, v in choose_scenes(self.episodes, "all").items() if file_name(k) == scene_file}
        if not chosen:
            raise RoadtestError(
                f"{self.candidate.info.policy} drove no scene {scene_file} in {self.behaviour.name}. "
                f"If there is one, {self.plan.layout.table('excluded')} says why it was left out."
            )
        for error in self._render(chosen).values():
            raise error

    def _render(self, chosen: Mapping[str, int]) -> dict[str, Exception]:
        """Returns what went wrong, by scene."""
        policy, behaviour, layout = self.candidate.info.policy, self.behaviour.name, self.plan.layout
        maps = {scene: self.plan.map_path(self.behaviour, self.indices[scene]) for scene in chosen}
        panels = load_panels(layout.results, policy, behaviour, maps, self.episodes, chosen, self.settings)
        failed: dict[str, Exception] = {}
        waiting = set(chosen)
        try:
            for panel in with_progress(panels, len(chosen), f"Rendering {policy} in {behaviour}"):
                scene, path = panel.scene_name, self._path(panel.scene_name)
                waiting.remove(scene)
                try:
                    path.unlink(missing_ok=True)
                    write_video(path, [panel], self.settings, self.threads)
                    write_record(layout.stamp(path), self._stamp(scene))
                except Exception as error:
                    failed[scene] = error
        except RoadtestError as error:
            failed |= dict.fromkeys(waiting, error)
        return failed

    def _path(self, scene: str) -> Path:
        folders = self.candidate.folder, self.behaviour.folder
        return self.plan.layout.video(*folders, file_name(scene), self.settings.format)

    def _stamp(self, scene: str) -> Stamp:
        drive = self.keys.drive_of(self.candidate, self.behaviour, self.behaviour.scenes[self.indices[scene]])
        return Stamp(self.candidate.folder, self.behaviour.folder, scene, drive, self.keys.look)

    def _current(self, scene: str) -> bool:
        path = self._path(scene)
        stamp = self.plan.layout.stamp(path)
        return path.is_file() and stamp.exists() and read_record(stamp, Stamp) == self._stamp(scene)
