"""Which scenes of a class get a video."""

import pyarrow as pa

from roadtest.render.settings import Maps

# Worst first. The PufferDrive protocols assign no fault, so their rows lack the first.
_FAULTS = ("at_fault_collision", "collided", "offroad")
COLUMNS = ("scene", "episode", "success", *_FAULTS)  # all that the choice reads


def choose_scenes(episodes: pa.Table, maps: Maps) -> dict[str, int]:
    """Scenes and the worst episode of each, failures first, from one policy's rows in one class."""
    if maps == "none" or not len(episodes):
        return {}
    faults = [episodes[name].to_pylist() for name in _FAULTS if name in episodes.column_names]
    successes, scenes, numbers = (episodes[name].to_pylist() for name in ("success", "scene", "episode"))
    ranked = sorted(
        (bool(success), [not (flag and not success) for flag in flags], scene, episode)
        for success, scene, episode, *flags in zip(successes, scenes, numbers, *faults, strict=True)
    )
    chosen: dict[str, int] = {}
    for success, _, scene, episode in ranked:
        if len(chosen) == maps or (success and maps == "failures"):
            break
        chosen.setdefault(scene, episode)
    return chosen
