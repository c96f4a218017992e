"""What can be told of a user's PufferDrive from its files: its version, its settings and its code."""

import ast
import configparser
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from roadtest.checking import hint
from roadtest.errors import SettingsError
from roadtest.hashing import digest

Sections = dict[str, dict[str, Any]]  # as in an INI file, where a section's name may have dots

DEFAULT_INI, DRIVE_INI = "pufferlib/config/default.ini", "pufferlib/config/ocean/drive.ini"
CODE = ("pufferlib/*.py", "pufferlib/ocean/*.py", "pufferlib/ocean/drive/*.py", "pufferlib/ocean/drive/*.so")
_TRAINER = ("pufferl.py", "sweep.py", "utils.py", "vector.py")
_NETWORK_NAMES = ("policy_name", "rnn_name")
# Whatever the user trained with, an evaluation is one whole episode in one map.
FIXED = {
    "num_maps": 1,
    "use_all_maps": False,
    "map_dir": "resources/drive/binaries",
    "resample_frequency": 0,
    "termination_mode": 0,
    "collision_behavior": 0,
    "offroad_behavior": 0,
    "init_mode": "create_all_valid",
    "init_steps": 0,
    "episode_length": 91,
    "scenario_length": 91,
    "max_controlled_agents": -1,
    "co_player_enabled": False,
}
# These follow roadtest's own settings, or the scene.
_FROM_THE_TASK = ("control_mode", "goal_radius", "goal_speed", "goal_behavior", "num_agents", "seed")
_OF_APRIL = ("min_goal_speed", "stopped_reset_threshold", "reward_bound_goal_radius_min")


class Installation(NamedTuple):
    python: str
    root: str
    sections: Sections  # those that decide how it drives, with the user's settings laid over them
    code: str  # a digest of its `code_files`
    key: str  # and of all that decides how it drives

    @property
    def check_key(self) -> str:
        """A check also vouches for the place and the Python, which no result depends on."""
        return digest(self.key, self.python, self.root)


def code_files(root: Path) -> list[Path]:
    return [path for pattern in CODE for path in sorted(root.glob(pattern)) if path.name not in _TRAINER]


def read_sections(root: Path, settings: Mapping[str, Any]) -> Sections:
    """Raises SettingsError for a version that the bridge cannot drive, or a setting that it lacks."""
    for sign in ("opengigaflow", "pufferlib/config/puffer_drive.yaml", "pufferlib/config/ocean/drive.yaml"):
        if (root / sign).exists():
            raise _too_late(root, f"{sign} marks PufferDrive's later simulator")
    if not (root / DRIVE_INI).is_file():
        raise SettingsError(
            f"Setting simulator.root: {root} has no {DRIVE_INI}. Name the folder that holds pufferlib/."
        )
    sections = _read_inis(root)
    for key in sections["env"]:
        if key.startswith(("simulation_mode", "obs_slots_")):
            raise _too_late(root, f"its key {key} marks PufferDrive's later simulator")
        if key in _OF_APRIL:
            raise _too_late(
                root,
                f"its key {key} marks PufferDrive's 3.0 branch",
                " Checkpoints of up to 13 April 2026 also run without `simulator`, as drive-3.0.",
            )
    for name, value in _flattened(settings):
        _lay_over(sections, name, value)
    sections["env"] = {k: v for k, v in sections["env"].items() if k not in (*FIXED, *_FROM_THE_TASK)}
    return sections


def _too_late(root: Path, sign: str, more: str = "") -> SettingsError:
    return SettingsError(
        f"Setting simulator.root: in {root}, {sign}, and `simulator` drives only 2.0 and its forks. "
        f"Save the poses from its own evaluation, and list the files under `trajectories:`.{more}"
    )


def _read_inis(root: Path) -> Sections:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read([root / DEFAULT_INI, root / DRIVE_INI], "utf-8-sig")
    except (UnicodeDecodeError, configparser.Error) as error:
        cause = " ".join(str(error).split())
        raise SettingsError(f"Setting simulator.root: an INI file in {root} is damaged: {cause}") from None
    sections: Sections = {"env": {}, "policy": {}, "rnn": {}}
    for name in parser.sections():
        if name.partition(".")[0] in sections:
            sections[name] = {key: _literal(text) for key, text in parser[name].items()}
    sections["base"] = {key: _literal(parser.get("base", key, fallback="None")) for key in _NETWORK_NAMES}
    return sections


def _literal(value: Any) -> Any:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(value) if isinstance(value, str) else value
    return value


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Names are those of PufferDrive's command line, which has hyphens."""
    for key, value in settings.items():
        name = prefix + str(key).lstrip("-").replace("-", "_")
        yield from _flattened(value, f"{name}.") if isinstance(value, Mapping) else [(name, _literal(value))]


def _lay_over(sections: Sections, name: str, value: Any) -> None:
    section, _, key = (f"base.{name}" if name in _NETWORK_NAMES else name).rpartition(".")
    if section == "env" and key in (*FIXED, *_FROM_THE_TASK):
        own = key in ("control_mode", "goal_radius", "goal_speed", "init_steps", "episode_length")
        advice = "Set it in the entry's own `env`" if own else "Remove it"
        raise SettingsError(f"Setting simulator.settings: roadtest decides {name}. {advice}.")
    # The simulator's constructor refuses a key that it does not know. Elsewhere one would pass unnoticed.
    if section != "env" and key not in sections.get(section, ()):
        known = [f"{title}.{key}" for title, keys in sections.items() for key in keys]
        raise SettingsError(
            f"Setting simulator.settings: {name} is not among the settings of the simulator and the network "
            f"in its drive.ini. {hint(name, known)}"
        )
    sections[section][key] = value
