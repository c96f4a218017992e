"""From settings to a plan: everything that is looked up on disk is looked up here, once."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from roadtest.analysis.settings import PolicyInfo
from roadtest.checking import checked
from roadtest.classes.overrides import read_overrides
from roadtest.classes.table import CLASSES, OTHER
from roadtest.engine.dialects import DRIVE_2, DRIVE_3
from roadtest.engine.settings import Env, given
from roadtest.errors import SettingsError
from roadtest.files import file_name, policy_folder
from roadtest.pipeline import ini
from roadtest.pipeline.candidates import make_candidates
from roadtest.pipeline.code_hashes import code_hashes
from roadtest.pipeline.find_checkpoints import Checkpoint, by_run, find_checkpoints
from roadtest.pipeline.find_scenes import (
    demo_classes,
    find_behaviours,
    find_sources,
    refuse_overwriting,
    refuse_unreadable,
)
from roadtest.pipeline.hashing import FileHashes
from roadtest.pipeline.history import History
from roadtest.pipeline.layout import Layout
from roadtest.pipeline.plan import Behaviour, Candidate, Plan, results_folder
from roadtest.pipeline.records import keep_text
from roadtest.pipeline.settings import CheckpointEntry, ClassEntry, Settings

PUFFERDRIVE_CHECKPOINTS = "experiments/*/model_*.pt"
DEMO_CHECKPOINTS = "examples/checkpoints/demo"


@dataclass
class Planner:
    settings: Settings
    workflow_folder: Path  # the demo's checkpoints lie there
    say: Callable[[str], None]
    batch: int | None = None  # the most checkpoints that may be evaluated for the first time
    waiting: int = field(init=False, default=0)  # how many the batch left for later

    def __post_init__(self) -> None:
        self.layout = Layout(results_folder(self.settings.results))
        if {"{", "}"} & set(str(self.layout.results)):
            raise SettingsError(f"Setting results cannot hold braces, as {self.layout.results} does.")
        self.hashes = FileHashes(self.layout.work / "hashes.json")
        self.history = History(self.layout)
        self.classes = self._read_classes()
        self._only_for_3 = self._read_drive_ini()
        if (length := self.settings.env.episode_length) and (
            own := [each.name for each in self.classes if each.episode_length not in (None, length)]
        ):
            self.say(f"These classes have their own episode_length, and do not take env's: {', '.join(own)}.")

    def _read_classes(self) -> Sequence[ClassEntry]:
        settings = self.settings
        if settings.behaviours_ini:
            classes, rewards = ini.read_behaviours(Path(settings.behaviours_ini).expanduser(), self.say)
            self.settings = replace(settings, rewards=rewards | settings.rewards)
            return classes
        if settings.demo:
            self.say("No classes are set, so these are the demo's scenes.")
            return demo_classes()
        return settings.classes or ()

    def _read_drive_ini(self) -> list[str]:
        """Returns the keys that only drive-3.0 policies take from the file."""
        settings, by_hand = self.settings, given(self.settings.env)
        if not settings.drive_ini:
            return []
        env = ini.read_drive(Path(settings.drive_ini).expanduser(), settings.protocol == "full", self.say)
        self.settings = replace(settings, env=checked(env | by_hand, Env, "env"))
        if keys := [key for key in ini.behaviours_of_3(env) if key not in by_hand]:
            self.say(f"{settings.drive_ini} is of 3.0, so only drive-3.0 policies take: {', '.join(keys)}.")
        return keys

    @property
    def checkpoint_entries(self) -> list[CheckpointEntry]:
        entries = self.settings.checkpoints
        if entries is None:
            demo = str(self.workflow_folder / DEMO_CHECKPOINTS)
            entries = demo if self.settings.demo else PUFFERDRIVE_CHECKPOINTS
        entries = (entries,) if isinstance(entries, str) else entries
        return [CheckpointEntry(path=entry) if isinstance(entry, str) else entry for entry in entries]

    def plan(self) -> Plan:
        settings, layout, hashes = self.settings, self.layout, self.hashes
        behaviours = find_behaviours(self.classes, settings.max_scenes, hashes)
        unsorted = find_sources(settings.classify, "classify", None, hashes) if settings.classify else ()
        folders = {f"class {each.name}": each.scenes for each in behaviours} or {"classify": unsorted}
        self._protect_inputs(behaviours or [Behaviour("classify", unsorted)])
        found = find_checkpoints(self.checkpoint_entries, self.say)
        checkpoints = self._within_batch(
            self.history.choose(found, self.checkpoint_entries, settings, hashes)
        )
        candidates = make_candidates(settings, self._only_for_3, checkpoints, hashes, self.say)
        others, overrides = self._others(), self._overrides({scene.name for scene in unsorted})
        refuse_unreadable(layout, folders, settings.heading_unit)
        hashes.save()
        keep_text(layout.owner, _snakemake_identity())
        retries = frozenset(path.name for path in layout.retries.glob("*"))
        # The tables record these settings. Read back as set by hand, such keys would reach every policy.
        env = replace(settings.env, **dict.fromkeys(self._only_for_3))
        return Plan(
            replace(settings, env=env),
            tuple(behaviours),
            tuple(candidates),
            others,
            code_hashes(),
            retries,
            unsorted,
            overrides,
        )

    def _protect_inputs(self, inputs: Sequence[Behaviour]) -> None:
        converted = [behaviour.name for behaviour in inputs if behaviour.converted]
        names = (*CLASSES, OTHER) if self.settings.classify and converted else converted
        written = [self.layout.maps(each, file_name(name)) for each in (DRIVE_2, DRIVE_3) for name in names]
        refuse_overwriting(self.layout, inputs, written)

    def _within_batch(self, checkpoints: list[Checkpoint]) -> list[Checkpoint]:
        """Of the checkpoints that no run has met, the newest go first."""
        if self.batch is None:
            return checkpoints
        unmet = [each for each in checkpoints if not self.layout.loaded(policy_folder(each.name)).exists()]
        place = {each.name: k for run in by_run(checkpoints).values() for k, each in enumerate(reversed(run))}
        unmet.sort(key=lambda checkpoint: place[checkpoint.name])
        later = {checkpoint.name for checkpoint in unmet[self.batch :]}
        self.waiting = len(later)
        return [checkpoint for checkpoint in checkpoints if checkpoint.name not in later]

    def _others(self) -> Candidate | None:
        if not self.settings.others:
            return None
        path = Path(self.settings.others).expanduser()
        if self.settings.env.control_mode in (None, "control_sdc_only"):
            raise SettingsError(
                "Setting others needs a self-play env.control_mode, such as control_vehicles."
            )
        if not path.is_file():
            raise SettingsError(f"Setting others names {path}, which is not a file.")
        info = PolicyInfo(
            policy=str(path), kind="checkpoint", path=str(path), sha256=self.hashes.of([path])[0]
        )
        return Candidate(info, {}, {})

    def _overrides(self, scenes: set[str]) -> dict[str, list[str]]:
        path = self.settings.class_overrides
        overrides = read_overrides(Path(path).expanduser()) if path else {}
        if absent := sorted(overrides.keys() - scenes):
            self.say(f"{path} names {len(absent)} scenes that are not in the folder, such as {absent[0]}.")
        return overrides


def _snakemake_identity() -> str:
    """Snakemake remembers job keys in .snakemake. With a new such folder, nothing is known to be current."""
    path = Path(".snakemake", "roadtest-identity")
    if not path.exists():
        keep_text(path, uuid.uuid4().hex)
    return path.read_text()
