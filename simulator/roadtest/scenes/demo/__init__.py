"""Generated scenes of six behaviour classes, in the JSON schema of GPUDrive's Waymo scenes."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from roadtest.checking import hint
from roadtest.errors import SettingsError
from roadtest.files import write_whole
from roadtest.scenes.demo.document import document
from roadtest.scenes.demo.situations import SITUATIONS

__all__ = ["DEMO_CLASSES", "STREET_CLASSES", "demo_scene", "write_demo_scenes"]

DEMO_CLASSES = tuple(SITUATIONS)  # a class's place here seeds its scenes
STREET_CLASSES = DEMO_CLASSES[:5]  # those without traffic lights, which the demo's checkpoints learned from


def demo_scene(kind: str, seed: int) -> dict[str, Any]:
    """The JSON document of one scene of the class `kind`. The same seed gives the same scene."""
    if kind not in DEMO_CLASSES:
        raise SettingsError(f"There are no demo scenes of {kind!r}. {hint(kind, DEMO_CLASSES)}")
    rng = np.random.default_rng([seed, DEMO_CLASSES.index(kind)])
    return document(SITUATIONS[kind](rng), f"{kind}_{seed:03}", rng)


def write_demo_scenes(folder: str | Path, per_class: int = 24, seed: int = 0) -> None:
    """Write `<folder>/<class>/<class>_<seed>.json` for `per_class` seeds, counting up from `seed`.

    The crossroads, which vary less, get a third as many.
    """
    for kind in DEMO_CLASSES:
        count = per_class if kind in STREET_CLASSES else per_class // 3
        for scene_seed in range(seed, seed + count):
            scene = demo_scene(kind, scene_seed)
            write_whole(Path(folder, kind, scene["name"]), msgspec.json.encode(scene))
