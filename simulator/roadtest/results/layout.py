"""Where everything lies under `results`. Arguments are names as users wrote them."""

from dataclasses import dataclass
from pathlib import Path

from roadtest.errors import SettingsError
from roadtest.files import file_name, policy_folder, user_path

TABLES = (
    "episodes",
    "summary",
    "comparisons",
    "excluded",
    "scenes",
    "policies",
    "best",
    "groups",
    "failures",
    "stress",
)
TRAJECTORIES = ("rollouts", "traffic", "transitions")
RECORD = "record.msgpack"  # in each job's folder


@dataclass(frozen=True)
class Layout:
    results: Path

    @classmethod
    def of(cls, setting: str) -> "Layout":
        """Relative where it can be: Snakemake would take braces in the working directory for wildcards."""
        path = user_path(setting)
        path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        if {"{", "}"} & set(str(path)):
            raise SettingsError(f"Setting results cannot hold braces, as {path} does.")
        return cls(path)

    # What users see.

    def maps(self, behaviour: str, dialect: str = "drive-2.0") -> Path:
        return self.results / f"maps-{dialect}".removesuffix("-drive-2.0") / file_name(behaviour)

    def trajectories(self, kind: str, policy: str, behaviour: str) -> Path:
        """A folder of numbered Parquet files. `kind` is one of TRAJECTORIES."""
        return self.results / kind / policy_folder(policy) / file_name(behaviour)

    @property
    def tables(self) -> Path:
        return self.results / "tables"

    def table(self, name: str) -> Path:
        return self.tables / f"{name}.parquet"

    @property
    def videos(self) -> Path:
        return self.results / "videos"

    def videos_of(self, policy: str) -> Path:
        return self.videos / policy_folder(policy)

    def video(self, policy: str, behaviour: str, scene: str, suffix: str) -> Path:
        return self.videos_of(policy) / file_name(behaviour) / f"{file_name(scene)}.{suffix}"

    @property
    def plots(self) -> Path:
        return self.results / "plots"

    @property
    def report(self) -> Path:
        return self.results / "report"

    @property
    def tensorboard(self) -> Path:
        return self.results / "tensorboard"

    @property
    def logs(self) -> Path:
        return self.results / "logs"

    def log(self, rule: str, job: str = "{job}") -> Path:
        return self.logs / rule / f"{job}.log"

    def partial_files(self) -> list[Path]:
        """The hidden, half-written files that killed jobs left behind."""
        ours = ("maps*", *TRAJECTORIES, "videos", "plots", "report", ".work")
        return [path for folder in ours for path in self.results.glob(f"{folder}/**/.*.[0-9]*.part")]

    def places_to_look(self) -> list[Path]:
        return [p for p in (self.report / "index.html", self.plots, self.videos, self.tables) if p.exists()]

    # The rest is private.

    @property
    def work(self) -> Path:
        return self.results / ".work"

    @property
    def jobs(self) -> Path:
        return self.work / "jobs"

    def job(self, rule: str, job: str = "{job}") -> Path:
        """The folder that a job fills."""
        return self.jobs / rule / job

    @property
    def plan(self) -> Path:
        return self.work / "plan.msgpack"

    @property
    def last_settings(self) -> Path:
        return self.work / "last-settings.json"

    @property
    def file_hashes(self) -> Path:
        return self.work / "hashes.msgpack"

    @property
    def summaries(self) -> Path:
        """Each policy's figures and each comparison, named by their keys."""
        return self.work / "summaries"

    def summary(self, key: str, kind: str) -> Path:
        return self.summaries / f"{key}.{kind}"

    @property
    def catalogues(self) -> Path:
        return self.work / "catalogues"

    def catalogue(self, tables_key: str) -> Path:
        return self.catalogues / f"{tables_key}.msgpack"

    @property
    def verdict(self) -> Path:
        """What a run prints at its end."""
        return self.work / "verdict.txt"

    @property
    def next_tables(self) -> Path:
        return self.work / "next-tables"

    @property
    def leaving_tables(self) -> Path:
        """The last good set, for the moment in which `tables` is missing."""
        return self.work / "leaving-tables"

    @property
    def previous_tables(self) -> Path:
        return self.work / "previous-tables"

    def flag(self, name: str) -> Path:
        """An empty file, for a lock or as a mark."""
        return self.work / name

    def stamps(self, policy: str) -> Path:
        return self.work / "stamps" / policy_folder(policy)

    def stamp(self, video: Path) -> Path:
        return self.work / "stamps" / f"{video.relative_to(self.videos)}.json"

    def stamped_video(self, stamp: Path) -> Path:
        return self.videos / stamp.relative_to(self.work / "stamps").with_suffix("")

    # These three cannot be made again, and lie where format version 1 put them.

    @property
    def history(self) -> Path:
        return self.work / "history.json"

    @property
    def weights(self) -> Path:
        return self.work / "weights"

    def ledger(self, key: str) -> Path:
        """What one run of a tracker has been sent."""
        return self.work / "tracked" / f"{key}.json"

    def snapshot(self, sha256: str, checkpoint: str, foreign: bool = False) -> Path:
        """An .npz of a checkpoint's weights; or a copy of an export, or of a file for the user's own code."""
        if foreign:
            return self.weights / f"{sha256}{Path(checkpoint).suffix}"
        return self.weights / f"{sha256}{'.pt2' if checkpoint.lower().endswith('.pt2') else '.npz'}"
