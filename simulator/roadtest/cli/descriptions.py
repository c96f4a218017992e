"""`roadtest inspect`: what a file is, whether a scene, a map or a checkpoint."""

import hashlib
from pathlib import Path

from roadtest.errors import PolicyError, RoadtestError, SceneError
from roadtest.policies.checkpoints import read_weights
from roadtest.policies.loading import checkpoint_bytes, load_policy, naming
from roadtest.policies.names import checkpoint_name, checkpoint_step
from roadtest.policies.shapes import architecture_of
from roadtest.scenes.describe import describe_scene
from roadtest.scenes.scene import Scene


def describe(path: Path) -> dict[str, str]:
    if not path.is_file():
        raise RoadtestError(
            f"{path} {'is a folder: name one file in it' if path.is_dir() else 'does not exist'}."
        )
    if path.suffix.lower() == ".json":
        return describe_scene(Scene.load(path))
    if path.suffix.lower() != ".bin":
        return _checkpoint(path)
    # Maps and flat weights share a suffix, and neither has a magic number.
    try:
        return describe_scene(Scene.load(path))
    except SceneError as as_map:
        try:
            return _checkpoint(path)
        except PolicyError:
            raise RoadtestError(f"{as_map}. Nor is it a checkpoint's flat export.") from None


def _checkpoint(path: Path) -> dict[str, str]:
    with naming(path):
        content = checkpoint_bytes(path)
        weights = None if path.suffix.lower() == ".pt2" else read_weights(path, content)
    if weights is None:
        interface, network = load_policy(path).interface, "a torch.export program"
    else:
        found = architecture_of({key: tensor.shape for key, tensor in weights.items()})
        memory = "an LSTM" if found.recurrent else "no LSTM"
        interface = found.interface
        network = f"{found.values:,} weights, input size {found.width}, hidden size {found.hidden}, {memory}"
    step = checkpoint_step(path)
    return {
        "checkpoint": checkpoint_name(path),
        "step": "none in its name" if step is None else str(step),
        "dialect": interface.dialect
        + (", with reward conditioning" if interface.reward_conditioning else ""),
        "dynamics": interface.dynamics_model,
        "actions": f"{interface.action_count} discrete"
        if interface.action_type == "discrete"
        else "continuous",
        "network": network,
        "sha256": hashlib.sha256(content).hexdigest(),
    }
