"""PufferDrive's INI files, read as they are: its behaviours evaluation, and a training run's drive.ini."""

import ast
import configparser
import difflib
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from roadtest.checking import checked, hint
from roadtest.engine.dialects import COEFFICIENTS, DIALECTS, DRIVE_2
from roadtest.engine.protocols import Protocol
from roadtest.engine.settings import Env, Rewards
from roadtest.errors import SettingsError, naming
from roadtest.pipeline.settings import ClassEntry
from roadtest.scenes.formats.pufferdrive_map import MAP_FRAMES

Say = Callable[[str], None]

REWARDS_SECTION = "eval_driving_rewards"
_CLASS_KEYS = {
    "map_dir": "scenes",
    "human_replay_eval": "score",
    "render_eval": "render",
    "episode_length": "episode_length",
}
_IN_THE_WEIGHTS = ("dynamics_model", "action_type", "reward_conditioning")
# With reward_randomization = 0, 3.0 takes five coefficients from keys of [env], and the rest are constants.
_FIXED_BY = {
    "goal_radius": "goal_radius",
    "collision": "reward_vehicle_collision",
    "offroad": "reward_offroad_collision",
    "lane_align": "reward_lane_align",
    "lane_center": "reward_lane_center",
}
_UNRANDOMISED = (
    dict.fromkeys(COEFFICIENTS, 0.0)
    | dict.fromkeys(("lane_align", "lane_center", "vel_align", "throttle", "steer", "acc"), 1.0)
    | {name: DIALECTS[DRIVE_2].defaults[_FIXED_BY[name]] for name in ("goal_radius", "collision", "offroad")}
)


def read_behaviours(path: Path, say: Say) -> tuple[list[ClassEntry], dict[str, Any]]:
    """The classes, and the reward coefficients that the file names."""
    sections = _sections(path)
    rewards = sections.pop(REWARDS_SECTION, {})
    with naming(path, SettingsError):
        checked(rewards, Rewards, REWARDS_SECTION)
    classes = []
    for section, keys in sections.items():
        if not section.startswith("eval_"):
            say(f"{path}: [{section}] is not a class, which is [eval_<class>], and is unused.")
            continue
        for key in keys.keys() - _CLASS_KEYS:
            say(f"{path}: {key} in [{section}] is unused. {hint(key, sorted(_CLASS_KEYS))}")
        if not keys.get("map_dir"):
            raise SettingsError(f"{path}: [{section}] has no map_dir.")
        # As in PufferDrive, what is not switched on is off.
        values: dict[str, Any] = {"score": False, "render": False}
        for switch in ("human_replay_eval", "render_eval"):
            if str(keys.get(switch, False)).lower() not in ("true", "false", "1", "0"):
                raise SettingsError(f"{path}: {switch} in [{section}] must be True or False.")
        values |= {ours: keys[theirs] for theirs, ours in _CLASS_KEYS.items() if theirs in keys}
        values |= {"name": section.removeprefix("eval_"), "scenes": keys["map_dir"]}
        with naming(path, SettingsError):
            entry = checked(values, ClassEntry, section)
        if not entry.score:
            outcome = "gets videos but no metrics" if entry.render else "is left out"
            say(f"{path}: [{section}] {outcome}, as its human_replay_eval is not True.")
        if entry.score or entry.render:
            classes.append(entry)
    if not classes:
        raise SettingsError(f"{path} has no [eval_<class>] section with human_replay_eval or render_eval on.")
    return classes, rewards


def read_drive(path: Path, protocol: Protocol, say: Say) -> tuple[dict[str, Any], dict[str, Any]]:
    """The [env] keys that apply to an evaluation, and the reward coefficients if training fixed them.

    Says which keys do not apply, and why.
    """
    sections = _sections(path)
    if "env" not in sections:
        raise SettingsError(f"{path} has no [env] section, so it is not a drive.ini.")
    env, evaluation = sections.pop("env"), sections.pop("eval", {})
    rewards = {}
    if str(env.get("reward_randomization")).lower() in ("0", "0.0", "false"):
        rewards = _UNRANDOMISED | {name: env[key] for name, key in _FIXED_BY.items() if key in env}
        for key in ("reward_randomization", "reward_lane_align", "reward_lane_center"):
            env.pop(key, None)
    training = [key for key in env if key not in Env.__struct_fields__ or key == "control_mode"]
    if env.get("init_mode") == "init_variable_agent_number":
        training.append("init_mode")
    if isinstance(env.get("episode_length"), int) and env["episode_length"] > MAP_FRAMES:
        training.append("episode_length")
    for key in training:
        for close in {*difflib.get_close_matches(key, Env.__struct_fields__, 1, 0.93)} - env.keys():
            say(f"{path}: did you mean {close} by {key}?")
    left_out = {
        "unused, as they concern training": training,
        f"superseded by the {protocol.name} protocol": [key for key in protocol.fixed if key in env],
        "read from each checkpoint's weights instead": [key for key in _IN_THE_WEIGHTS if key in env],
    }
    for reason, keys in left_out.items():
        if keys:
            say(f"{path}: [env] keys {reason}: {', '.join(keys)}.")
        env = {key: value for key, value in env.items() if key not in keys}
    if "human_replay_control_mode" in evaluation:
        env["control_mode"] = evaluation.pop("human_replay_control_mode")
    if unused := [*(f"[eval] {key}" for key in evaluation), *(f"all of [{name}]" for name in sections)]:
        say(f"{path}: also unused: {', '.join(unused)}.")
    with naming(path, SettingsError):
        checked(env, Env, "env")
        checked(rewards, Rewards, "rewards")
    return env, rewards


def behaviours_of_3(env: dict[str, Any]) -> list[str]:
    """The behaviours that a 3.0 file sets. With its new goals, 2.0's score would be 0 even for the human."""
    is_of_3 = env.keys() - DIALECTS[DRIVE_2].defaults.keys()
    return [key for key in env if is_of_3 and key.endswith("_behavior")]


def _sections(path: Path) -> dict[str, dict[str, Any]]:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(path.read_text(encoding="utf-8-sig"), str(path))
    except OSError as error:
        raise SettingsError(f"{path} cannot be read ({error.strerror}).") from None
    except (UnicodeDecodeError, configparser.Error) as error:
        raise SettingsError(f"{path} is not an INI file in UTF-8: {' '.join(str(error).split())}") from None
    for name in parser.sections():
        signs = [
            key
            for key in parser[name]
            if key.startswith(("simulation_mode", "scenario_length", "obs_slots_"))
        ]
        if signs or name.startswith("eval."):
            raise SettingsError(
                f"{path}: {signs[0] if signs else f'[{name}]'} marks PufferDrive's later simulator; roadtest "
                "reads the files of PufferDrive 2.0 and of its 3.0 branch as of April 2026."
            )
    return {
        name: {key: _value(key, text) for key, text in parser[name].items()} for name in parser.sections()
    }


def _value(key: str, text: str) -> Any:
    """A Python literal if it is one, as PufferDrive reads it, and otherwise text. A comment may follow."""
    for end in [len(text), *(mark.start() for mark in re.finditer(";", text))]:
        with suppress(ValueError, SyntaxError, TypeError):
            value = ast.literal_eval(text[:end].strip())
            # A folder's name is text, though Python reads 2024_01 and 1.10 as numbers.
            if key != "map_dir" or isinstance(value, str):
                return value
    return re.split(r"(?:^|\s)[#;]", text)[0].strip()
