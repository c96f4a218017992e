"""From a checkpoint entry's `simulator` to an installation, and to the settings that apply there."""

import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from roadtest.driving.bridge import BRIDGE_VERSION
from roadtest.driving.bridge.installation import (
    CODE,
    DEFAULT_INI,
    DRIVE_INI,
    Installation,
    code_files,
    read_sections,
)
from roadtest.driving.external.rollouts import EXTERNAL_VERSION, TASK_KEYS, external_rules
from roadtest.engine.participants import SOLO
from roadtest.errors import SettingsError
from roadtest.files import user_path
from roadtest.hashing import FileHashes, digest
from roadtest.pipeline import watching
from roadtest.pipeline.messages import say
from roadtest.pipeline.settings import Settings, SimulatorEntry
from roadtest.scenes.formats.pufferdrive_map import MAP_FRAMES


def find_installation(entry: SimulatorEntry, hashes: FileHashes) -> Installation:
    root, python = (
        user_path(entry.root).absolute(),
        str(user_path(entry.python or sys.executable)),
    )
    for pattern in (DEFAULT_INI, DRIVE_INI, *CODE):
        watching.notice(str(root / pattern))
    sections, code = read_sections(root, entry.settings), digest(hashes.of(code_files(root)))
    # Not resolved: a virtual environment's Python is a link, and is that environment only by its own name.
    python = str(Path(shutil.which(python) or python).absolute())
    return Installation(
        python, str(root), sections, code, digest(BRIDGE_VERSION, EXTERNAL_VERSION, sections, code)
    )


def bridged_env(policy: str, shared: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """The task's keys. Any other is the simulator's own business."""
    if unread := sorted(own.keys() - set(TASK_KEYS)):
        raise SettingsError(
            f"Setting env.{unread[0]} has no effect on {policy}, which its own simulator drives. "
            "Put it in simulator.settings."
        )
    env: dict[str, Any] = {"control_mode": SOLO} | {
        key: value for key, value in {**shared, **own}.items() if key in TASK_KEYS
    }
    env.setdefault("episode_length", env.get("init_steps", 0) + MAP_FRAMES)
    external_rules(env)  # refuses settings that contradict each other
    return env


def report_unbridged(settings: Settings, shared: Mapping[str, Any]) -> None:
    unread = {
        "protocol": settings.protocol != "full",
        "traffic": settings.traffic != "replay",
        "others": bool(settings.others),
        "conditions": bool(settings.conditions),
        "eval.device": settings.eval.device != "cpu",
        "eval.transitions": settings.eval.transitions,
        **{f"env.{key}": key not in TASK_KEYS for key in shared},
    }
    if names := [name for name, is_set in unread.items() if is_set]:
        say(f"Checkpoints with a `simulator` do not take these settings: {', '.join(names)}.")
