"""Calling the user's own classes and metrics. A call that fails costs only its own answer."""

import dataclasses
import functools
import math
import numbers
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from roadtest.checking import hint
from roadtest.driving.rows import human_drives
from roadtest.engine.rules import Rules
from roadtest.errors import SettingsError
from roadtest.judging.rollouts import Rollouts
from roadtest.pipeline.settings import Settings
from roadtest.policies.foreign import described
from roadtest.policies.loading import user_module
from roadtest.results.episodes import fault_column, yes_or_no_column
from roadtest.results.rollout_files import step_table
from roadtest.scenes.scene import Scene

if TYPE_CHECKING:
    import pandas as pd

LONGEST_FAULT = 300  # letters; it is stored with every scene that it strikes


class Answer(NamedTuple):
    value: bool | float | None = None
    fault: str | None = None


class ExtraClasses:
    def __init__(self, settings: Settings) -> None:
        self._functions = _imported("extra_classes", settings.extra_classes)

    def of(self, scene: Scene) -> tuple[list[str], dict[str, str]]:
        """The classes that the scene is in, and what went wrong with those that could not tell."""
        classes, faults = [], {}
        for name, function in self._functions.items():
            value, fault = _ask(function, _read_only(scene))
            if fault or value not in (True, False, None):
                faults[name] = fault or f"returned {value:g}, and not True or False"
            elif value:
                classes.append(name)
        return classes, faults


class ExtraMetrics:
    def __init__(self, settings: Settings) -> None:
        targets = {name: extra.function for name, extra in settings.extra_metrics.items()}
        self._functions = _imported("extra_metrics", targets)
        self._humans: dict[tuple[int, ...], list[Answer]] = {}  # most policies meet the same human

    def add_to(self, rows: pa.Table, rollouts: Rollouts, rules: Rules, keys: list[int]) -> pa.Table:
        """`rows` has one for each scored track, and `keys` one for each scene."""
        if not self._functions or not len(rows):
            return rows
        steps = _steps(rollouts)
        own = [self._answers(rollouts, steps, track) for track in range(len(rows))]
        humans = [] if rules.protocol.native_metrics else self._of_humans(rollouts, rules, keys)
        for place, name in enumerate(self._functions):
            values, faults = ([answers[place][part] for answers in own] for part in (0, 1))
            rows = rows.append_column(name, _numbers(values))
            if humans:
                rows = rows.append_column(f"human_{name}", _numbers([one[place].value for one in humans]))
            for track, answers in enumerate(humans):
                if answers[place].fault and not faults[track]:
                    faults[track] = f"{answers[place].fault} (on the human's track)"
            kinds = [None if value is None else isinstance(value, bool) for value in values]
            rows = rows.append_column(yes_or_no_column(name), pa.array(kinds, pa.bool_()))
            rows = rows.append_column(fault_column(name), pa.array(faults, pa.string()))
        return rows

    def _of_humans(self, rollouts: Rollouts, rules: Rules, keys: list[int]) -> list[list[Answer]]:
        drives, human_of_track = human_drives(rollouts, rules)
        steps, answers = _steps(drives), []
        for index, track in enumerate(drives.tracks):
            identity = (
                keys[track["scene"]],
                track["agent"],
                drives.steps["step"][track["first"]],
                track["count"],
            )
            if identity not in self._humans:
                self._humans[identity] = self._answers(drives, steps, index)
            answers.append(self._humans[identity])
        return [answers[human] for human in human_of_track]

    def _answers(self, rollouts: Rollouts, steps: "pd.DataFrame", track: int) -> list[Answer]:
        scene, spans = _read_only(rollouts.scenes[rollouts.scored["scene"][track]]), rollouts.scored_spans
        rows = steps.iloc[spans.first[track] : spans.last[track] + 1]
        return [_ask(function, scene, rows.reset_index(drop=True)) for function in self._functions.values()]


def _imported(setting: str, targets: Mapping[str, str]) -> dict[str, Callable[..., Any]]:
    """Raises SettingsError, since what keeps a file from loading is often fixed without an edit to it."""
    functions, module_at = {}, functools.cache(user_module)
    for name, target in targets.items():
        where, _, attribute = target.rpartition(":")
        try:
            module = module_at(where)
        except (Exception, SystemExit) as error:
            raise SettingsError(
                f"Setting {setting}.{name}: loading {where} raised {described(error)}"
            ) from None
        if not callable(getattr(module, attribute, None)):
            defined = [key for key, value in vars(module).items() if callable(value)]
            raise SettingsError(
                f"Setting {setting}.{name}: {where} has no function {attribute}. {hint(attribute, defined)}"
            )
        functions[name] = getattr(module, attribute)
    return functions


def _ask(function: Callable[..., Any], *arguments: Any) -> Answer:
    try:
        value = function(*arguments)
        if getattr(value, "ndim", None) == 0:  # a scalar of NumPy or torch
            value = value.item()
        if value is None or isinstance(value, bool):
            return Answer(value)
        if not isinstance(value, numbers.Real):
            return Answer(fault=f"returned a {type(value).__name__}, and not a single value")
        if math.isinf(value):
            return Answer(fault="returned infinity, of which there is no mean")
        return Answer(None if math.isnan(value) else float(value))
    except (Exception, SystemExit) as error:
        cause = " ".join(described(error).split())[:LONGEST_FAULT]
        return Answer(fault=f"raised {cause}".encode(errors="backslashreplace").decode())


def _read_only(scene: Scene) -> Scene:
    """So that no function can change what the next one, or the judge, is given."""
    fields = [getattr(scene, field.name) for field in dataclasses.fields(scene)]
    for array in (scene.objects.bodies, scene.objects.log, *fields):
        if isinstance(array, np.ndarray):
            array.flags.writeable = False
    return scene


def _steps(rollouts: Rollouts) -> "pd.DataFrame":
    names = pa.array([scene.name for scene in rollouts.scenes], pa.string())
    return step_table(rollouts, names, scored=True).to_pandas()


def _numbers(values: list[Any]) -> pa.Array:
    return pa.array([None if value is None else float(value) for value in values], pa.float64())
