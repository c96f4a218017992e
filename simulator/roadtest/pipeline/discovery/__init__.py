"""From settings to a study: the user's files are looked up here, once."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from roadtest.checking import checked
from roadtest.classes.overrides import read_overrides
from roadtest.classes.table import CLASSES, OTHER
from roadtest.engine.participants import SOLO
from roadtest.engine.protocols import PROTOCOLS
from roadtest.engine.settings import Env, given
from roadtest.errors import SettingsError
from roadtest.files import user_path
from roadtest.hashing import FileHashes
from roadtest.pipeline import watching
from roadtest.pipeline.discovery.checkpoints import find_checkpoints, matches
from roadtest.pipeline.discovery.history import History
from roadtest.pipeline.discovery.policies import make_candidates
from roadtest.pipeline.discovery.scenes import demo_classes, find_behaviours, find_sources, refuse_overwriting
from roadtest.pipeline.discovery.stress import always_stressed, asked_to_stress, most_stressed_scenes
from roadtest.pipeline.discovery.trajectories import find_trajectories
from roadtest.pipeline.discovery.user_code import functions_digest
from roadtest.pipeline.messages import say, tell
from roadtest.pipeline.settings import CheckpointEntry, ClassEntry, Settings, ini
from roadtest.pipeline.study import Behaviour, Candidate, Study
from roadtest.results.layout import Layout
from roadtest.results.policies import PolicyInfo

PUFFERDRIVE_CHECKPOINTS = "experiments/*/model_*.pt"
DEMO_CHECKPOINTS = "examples/checkpoints/demo"


class Discovery:
    def __init__(self, settings: Settings, workflow_folder: Path, hashes: FileHashes) -> None:
        """The demo's checkpoints lie in `workflow_folder`."""
        self._settings, self._workflow_folder, self._hashes = settings, workflow_folder, hashes
        self.history = History(Layout.of(settings.results))

    def study(self) -> Study:
        tell("discovered", demo=self._settings.demo)  # at once, since a missing folder ends the run
        for place in (
            self._settings.behaviours_ini,
            self._settings.drive_ini,
            self._settings.class_overrides,
            self._settings.others,
        ):
            if place:
                watching.notice(place)
        only_for_3 = self._read_drive_ini()  # first, since the coefficients of training outrank the pinned
        classes = self._read_classes()
        settings, hashes = self._settings, self._hashes
        length = settings.env.episode_length
        if length and (
            own := [entry.name for entry in classes if entry.episode_length not in (None, length)]
        ):
            say(f"These classes have their own episode_length, and do not take env's: {', '.join(own)}.")
        behaviours = find_behaviours(classes, settings, hashes)
        unsorted = (
            find_sources(settings.classify, "classify", None, settings, hashes)[0]
            if settings.classify
            else ()
        )
        overrides = self._overrides({source.name for source in unsorted})
        metrics = {name: extra.function for name, extra in settings.extra_metrics.items()}
        entries = self._checkpoint_entries()
        checkpoints = self.history.choose(
            find_checkpoints(entries), entries, settings, hashes, watching.batch_size()
        )
        folders = [unsorted, *(behaviour.sources for behaviour in behaviours)]
        scenes = (
            {source.name for sources in folders for source in sources} if settings.trajectories else set()
        )
        scenes.update(*(behaviour.left_out for behaviour in behaviours))
        trajectories = find_trajectories(settings, scenes, hashes)
        tell("discovered", demo=settings.demo, waiting=self.history.waiting)
        candidates = make_candidates(settings, only_for_3, checkpoints, trajectories, hashes)
        if asked := asked_to_stress(settings, candidates):
            tell("discovered", asked_to_stress=asked)
        study = Study(
            # The tables record these settings. Read back as set by hand, such keys would reach every policy.
            replace(settings, env=replace(settings.env, **dict.fromkeys(only_for_3))),
            tuple(behaviours or _sorted_classes(settings, overrides)),
            tuple(candidates),
            self._others(),
            unsorted,
            overrides,
            functions_digest("extra_classes", settings.extra_classes, hashes),
            functions_digest("extra_metrics", metrics, hashes),
            tuple(dict.fromkeys([*asked, *always_stressed(settings, candidates)])),
            most_stressed_scenes(settings, asked),
            bool(asked),
        )
        refuse_overwriting(study)
        return study

    def _read_classes(self) -> Sequence[ClassEntry]:
        settings = self._settings
        if settings.behaviours_ini:
            classes, rewards = ini.read_behaviours(user_path(settings.behaviours_ini), say)
            self._settings = replace(settings, rewards=rewards | settings.rewards)
            return classes
        if not settings.demo:
            return settings.classes or ()
        if watching.NO_DEMO in os.environ:
            raise SettingsError("The config no longer names any scenes.")
        say("No classes are set, so these are the demo's scenes.")
        if Path("roadtest.yml").is_file():
            say("roadtest.yml is not read unless you rename it to roadtest.yaml, or give --configfile.")
        return demo_classes()

    def _read_drive_ini(self) -> list[str]:
        """Returns the keys that only drive-3.0 policies take from the file."""
        settings, by_hand = self._settings, given(self._settings.env)
        if not settings.drive_ini:
            return []
        env, fixed = ini.read_drive(user_path(settings.drive_ini), PROTOCOLS[settings.protocol], say)
        self._settings = replace(
            settings, env=checked(env | by_hand, Env, "env"), rewards=fixed | settings.rewards
        )
        if fixed:
            say(
                f"{settings.drive_ini} has reward_randomization = 0, so drive-3.0 policies get the "
                "coefficients of training, unless rewards or reward_sets change them."
            )
        if keys := [key for key in ini.behaviours_of_3(env) if key not in by_hand]:
            say(f"{settings.drive_ini} is of 3.0, so only drive-3.0 policies take: {', '.join(keys)}.")
        return keys

    def _checkpoint_entries(self) -> list[CheckpointEntry]:
        entries = self._settings.checkpoints
        if entries is None and self._settings.trajectories and not matches(PUFFERDRIVE_CHECKPOINTS):
            return []  # whoever brings trajectories misses no checkpoints
        if entries is None:
            demo = str(self._workflow_folder / DEMO_CHECKPOINTS)
            entries = demo if self._settings.demo else PUFFERDRIVE_CHECKPOINTS
        entries = (entries,) if isinstance(entries, str) else entries
        return [CheckpointEntry(path=entry) if isinstance(entry, str) else entry for entry in entries]

    def _others(self) -> Candidate | None:
        if not self._settings.others:
            return None
        path = user_path(self._settings.others)
        if self._settings.env.control_mode in (None, SOLO):
            raise SettingsError(
                "Setting others needs a self-play env.control_mode, such as control_vehicles."
            )
        if not path.is_file():
            raise SettingsError(f"Setting others names {path}, which is not a file.")
        (sha256,) = self._hashes.of([path])
        return Candidate(
            PolicyInfo(policy=str(path), kind="checkpoint", path=str(path), sha256=sha256), {}, {}
        )

    def _overrides(self, scenes: set[str]) -> dict[str, list[str]]:
        path = self._settings.class_overrides
        overrides = read_overrides(user_path(path), self._settings.extra_classes) if path else {}
        if absent := sorted(overrides.keys() - scenes):
            say(f"{path} names {len(absent)} scenes that are not in the folder, such as {absent[0]}.")
        return overrides


def _sorted_classes(settings: Settings, overrides: dict[str, list[str]]) -> list[Behaviour]:
    """Under `classify`: the chosen built-in classes, then the user's own, then `other`."""
    chosen = CLASSES if settings.classify_into is None else settings.classify_into
    listed = sorted({name for classes in overrides.values() for name in classes})
    names = dict.fromkeys([*(name for name in CLASSES if name in chosen), *settings.extra_classes, *listed])
    return [Behaviour(name) for name in names if name != OTHER] + [Behaviour(OTHER)]
