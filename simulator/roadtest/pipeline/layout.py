"""Where everything lies under `results`. Arguments are folder names, or Snakemake's wildcards."""

from dataclasses import dataclass
from pathlib import Path

from roadtest.engine.dialects import DRIVE_2


@dataclass(frozen=True)
class Layout:
    results: Path

    def maps(self, dialect: str, behaviour: str) -> Path:
        return self.results / ("maps" if dialect == DRIVE_2 else f"maps-{dialect}") / behaviour

    def shard(self, kind: str, policy: str, behaviour: str, shard: int | str) -> Path:
        """`kind` is rollouts, traffic or transitions."""
        return self.results / kind / policy / behaviour / f"{shard}.parquet"

    def table(self, name: str) -> Path:
        return self.results / "tables" / f"{name}.parquet"

    def video(self, policy: str, behaviour: str, scene: str, suffix: str) -> Path:
        return self.results / "videos" / policy / behaviour / f"{scene}.{suffix}"

    def log(self, *parts: str) -> Path:
        return self.results / "logs" / f"{'/'.join(parts)}.log"

    # The rest is the pipeline's own bookkeeping.

    @property
    def work(self) -> Path:
        return self.results / ".work"

    @property
    def plan(self) -> Path:
        return self.work / "plan.json"

    @property
    def owner(self) -> Path:
        return self.work / "owner"

    @property
    def video_look(self) -> Path:
        return self.work / "video-look"

    @property
    def retries(self) -> Path:
        return self.work / "retries"

    def classified(self, key: str) -> Path:
        return self.work / "classified" / f"{key}.json"

    def classes(self, key: str) -> Path:
        return self.work / "classes" / f"{key}.json"

    def converted(self, dialect: str, behaviour: str, shard: int | str) -> Path:
        return self.work / "converted" / dialect / behaviour / f"{shard}.json"

    def loaded(self, policy: str) -> Path:
        return self.work / "loaded" / f"{policy}.json"

    def snapshot(self, sha256: str, suffix: str) -> Path:
        return self.work / "weights" / f"{sha256}{suffix}"

    def driven(self, policy: str, behaviour: str, shard: int | str, suffix: str) -> Path:
        return self.work / "driven" / policy / behaviour / f"{shard}.{suffix}"

    def scored(self, policy: str, behaviour: str, shard: int | str) -> Path:
        return self.work / "scored" / policy / behaviour / f"{shard}.parquet"

    def summarised(self, policy: str) -> Path:
        """The policy's summary lies beside this record."""
        return self.work / "policies" / policy / "outcome.json"

    def rendered(self, policy: str, behaviour: str, part: int | str) -> Path:
        return self.work / "rendered" / policy / behaviour / f"{part}.json"

    def stamp(self, video: Path) -> Path:
        return self.work / "stamps" / f"{video.relative_to(self.results / 'videos')}.json"

    def done(self, stage: str) -> Path:
        return self.work / f"{stage}.done"
