"""Every setting of the pipeline. config/config.yaml shows the defaults."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, field

from roadtest.analysis.settings import ALL, Compare
from roadtest.checking import checked, hint
from roadtest.classes.table import CLASSES, OTHER
from roadtest.classes.thresholds import ClassRules
from roadtest.engine.conditions import Condition
from roadtest.engine.dialects import DialectName
from roadtest.engine.protocols import PROTOCOLS, ProtocolName
from roadtest.engine.rules import check_condition
from roadtest.engine.settings import Env, EpisodeLength, Rewards, Traffic
from roadtest.errors import SettingsError
from roadtest.judging.extras import ExtraMetric, Function, with_extras
from roadtest.judging.table import DETAILS, METRICS
from roadtest.judging.thresholds import Thresholds
from roadtest.kernels import Backend
from roadtest.render.settings import Maps, Render
from roadtest.report.settings import Report
from roadtest.report.track_settings import Track
from roadtest.results.schemas import EPISODE_KEY
from roadtest.scenes.formats.headings import HeadingUnit
from roadtest.stress.settings import Stress

Text = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(ge=1, le=10**9)]

BaselineName = Literal["log_replay", "constant_velocity", "idm", "careful"]

DEMO_CONDITIONS = {"late": Condition(action_delay=2)}
VIDEOS, DEMO_VIDEOS = 20, 8  # of each class


class _Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class ClassEntry(_Section, frozen=True, kw_only=True):
    name: Text
    scenes: Text
    score: bool = True  # false: videos only
    render: bool = True
    episode_length: EpisodeLength | None = None


class _Driver(_Section, frozen=True, kw_only=True):
    """What a policy's weights do not reveal."""

    env: Env = field(default_factory=Env)
    normalization: Text | None = None
    dialect: DialectName | None = None  # needed only for exports and users' classes


class SimulatorEntry(_Section, frozen=True, kw_only=True):
    root: Text  # the folder that holds pufferlib/
    python: Text | None = None  # by default roadtest's own
    settings: dict[str, Any] = {}  # laid over its drive.ini


class CheckpointEntry(_Driver, frozen=True, kw_only=True):
    path: Text
    name: Text | None = None  # of a single file's policy, or in place of a pattern's run folder
    steps_per_epoch: Annotated[int, Meta(ge=1, le=10**12)] | None = None
    loader: Annotated[str, Meta(pattern=r".:\w+$")] | None = None
    simulator: SimulatorEntry | None = None


class PolicyEntry(_Driver, frozen=True, kw_only=True):
    name: Text
    target: Annotated[str, Meta(pattern=r".:\w+$")] = field(name="class")
    arguments: dict[str, Any] = {}


class TrajectoryEntry(_Section, frozen=True, kw_only=True):
    path: Text
    name: Text | None = None  # of the policy, or of the run if the files are numbered
    env: Env = field(default_factory=Env)
    steps_per_epoch: Annotated[int, Meta(ge=1, le=10**12)] | None = None


class Select(_Section, frozen=True, kw_only=True):
    every: Count = 1
    last: Count | None = None


class Eval(_Section, frozen=True, kw_only=True):
    actions: Literal["greedy", "sample"] | None = None
    episodes: Annotated[int, Meta(ge=1, le=10_000)] = 1
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] = 0
    backend: Backend = "auto"
    shard_size: Count = 2000
    threads: Annotated[int, Meta(ge=1, le=1024)] = 1
    device: Text = "cpu"
    transitions: bool = False


class Settings(_Section, frozen=True, kw_only=True):
    results: Text = "results"

    classes: Annotated[tuple[ClassEntry, ...], Meta(min_length=1)] | None = None
    behaviours_ini: Text | None = None
    classify: Text | None = None
    classify_into: tuple[Text, ...] | None = None
    extra_classes: dict[Text, Function] = field(default_factory=dict)
    class_rules: ClassRules = field(default_factory=ClassRules)
    class_overrides: Text | None = None
    max_scenes: Count | None = None
    heading_unit: HeadingUnit = "auto"
    repair_logs: bool = True

    checkpoints: tuple[Text | CheckpointEntry, ...] | Text | None = None
    select: Select = field(default_factory=Select)
    keep_history: bool = False
    baselines: tuple[BaselineName, ...] = (
        "log_replay",
        "constant_velocity",
    )
    policies: tuple[PolicyEntry, ...] = ()
    trajectories: tuple[TrajectoryEntry, ...] = ()
    others: Text | None = None
    groups: dict[Text, tuple[Text, ...]] = field(default_factory=dict)

    protocol: ProtocolName = "full"
    traffic: Traffic = "replay"
    drive_ini: Text | None = None
    env: Env = field(default_factory=Env)
    rewards: dict[str, Any] = field(default_factory=dict)
    reward_sets: dict[Text, dict[str, Any]] = field(default_factory=dict)
    conditions: dict[Text, Condition] | None = None
    conditions_for: tuple[Text, ...] = ("latest",)

    eval: Eval = field(default_factory=Eval)
    metrics: Thresholds = field(default_factory=Thresholds)
    extra_metrics: dict[Text, ExtraMetric] = field(default_factory=dict)
    stress: Stress = field(default_factory=Stress)
    compare: Compare = field(default_factory=Compare)
    render: Render = field(default_factory=Render)
    report: Report = field(default_factory=Report)
    track: Track = field(default_factory=Track)

    @property
    def demo(self) -> bool:
        return not (self.classes or self.behaviours_ini or self.classify)

    @property
    def is_pure_demo(self) -> bool:
        """The demo's scenes with its own checkpoints."""
        return self.demo and self.checkpoints is None

    @property
    def named_conditions(self) -> Mapping[str, Condition]:
        """Unless told otherwise, the demo shows one with its own checkpoints."""
        if self.conditions is None and self.is_pure_demo:
            return DEMO_CONDITIONS
        return self.conditions or {}

    @property
    def rendered_maps(self) -> Maps:
        """Videos are most of the demo's time, so it makes fewer."""
        if self.render.maps is None:
            return DEMO_VIDEOS if self.is_pure_demo else VIDEOS
        return self.render.maps

    @property
    def repairs(self) -> bool:
        return self.repair_logs and PROTOCOLS[self.protocol].repairs_logs


def load_settings(config: Mapping[str, Any]) -> Settings:
    """From Snakemake's `config`, in which the user's file is already laid over the defaults."""
    values = dict(config)
    # A heading with nothing under it: an empty list, or a section that changes nothing.
    for name, default in msgspec.structs.asdict(Settings()).items():
        if name in values and values[name] is None and default is not None:
            values[name] = () if isinstance(default, tuple) else default
    # msgspec takes '5' for 5 only where no word is allowed.
    if isinstance(render := values.get("render"), dict) and str(render.get("maps")).isdecimal():
        values["render"] = render | {"maps": int(render["maps"])}
    # As under `checkpoints`, a path will do for an entry.
    entries = values.get("trajectories", ())
    if isinstance(entries := [entries] if isinstance(entries, str) else entries, list):
        values["trajectories"] = [{"path": entry} if isinstance(entry, str) else entry for entry in entries]
    if isinstance(values.get("conditions_for"), str):
        values["conditions_for"] = [values["conditions_for"]]
    # msgspec's errors leave out a dictionary's key.
    for name, entry in values["conditions"].items() if isinstance(values.get("conditions"), dict) else ():
        _check_condition_entry(name, entry)
    settings: Settings = checked(values, Settings)

    sources = [name for name in ("classes", "behaviours_ini", "classify") if getattr(settings, name)]
    if len(sources) > 1:
        raise SettingsError(f"Settings {' and '.join(sources)} each name the classes: keep one of them.")
    if not settings.classify and (settings.class_overrides or settings.class_rules != ClassRules()):
        raise SettingsError("Settings class_rules and class_overrides apply only with classify.")
    _check_classes(settings)
    for name in settings.extra_metrics:
        _check_metric_name(name)
    settings.compare.check_metrics(with_extras(settings.extra_metrics))
    checked(settings.rewards, Rewards, "rewards")
    for name, coefficients in settings.reward_sets.items():
        checked(coefficients, Rewards, f"reward_sets.{name}")
    _check_conditions(settings)
    return settings


def _check_condition_entry(name: Any, entry: Any) -> None:
    if name in Condition.__struct_fields__ and not isinstance(entry, dict):
        raise SettingsError(f"Setting conditions: each needs a name, as in {{mine: {{{name}: {entry}}}}}.")
    if not isinstance(name, str) or not name.strip() or "@" in name or "/" in name:
        raise SettingsError(
            f"Setting conditions: {name!r} ends a policy's name, so it must be text without @ or /."
        )
    checked(entry, Condition, f"conditions.{name}")


def _check_conditions(settings: Settings) -> None:
    for name in settings.conditions_for:
        if name in get_args(BaselineName) and name not in settings.baselines:
            raise SettingsError(f"Setting conditions_for names {name}, which is not in baselines.")
    for name, condition in settings.named_conditions.items():
        if name in settings.reward_sets:
            raise SettingsError(f"Settings conditions and reward_sets both have a {name}: rename one.")
        check_condition(condition, PROTOCOLS[settings.protocol], settings.env, f"conditions.{name}")


def _check_classes(settings: Settings) -> None:
    if not settings.classify and (settings.extra_classes or settings.classify_into is not None):
        raise SettingsError("Settings classify_into and extra_classes apply only with classify.")
    known = (*CLASSES, OTHER, *settings.extra_classes)
    for name in settings.classify_into or ():
        if name not in known:
            raise SettingsError(f"Setting classify_into: there is no class {name}. {hint(name, known)}")
    for name in settings.extra_classes:
        if name.lower() in (*CLASSES, OTHER, ALL):
            raise SettingsError(f"Setting extra_classes: {name} is a name of roadtest's. Choose another.")


def _check_metric_name(name: str) -> None:
    """It names a column, a file and a tracker's tag."""
    if not re.fullmatch(r"[^\W\d_]\w{0,99}", name):
        raise SettingsError(
            f"Setting extra_metrics: {name!r} must start with a letter, and have only letters, digits and _."
        )
    taken = (*METRICS, *DETAILS, *EPISODE_KEY.names, "key", "held_out", "n", "cut_short", "collided_unseen")
    taken += ("condition", "avoidable", "failure_cause", "impact_speed", "collision_penalised")
    taken += ("full_throttle_share", "full_brake_share", "full_lock_share", "same_action_share")
    if name in taken or name.startswith(("human_", "weight_", "pd_")):
        raise SettingsError(f"Setting extra_metrics: {name} is a name of roadtest's. Choose another.")
