"""`roadtest inspect`: what a file is, whether a scene, a map or a checkpoint."""

import hashlib
from pathlib import Path

from roadtest.analysis.names import listed
from roadtest.errors import PolicyError, RoadtestError, SceneError, naming
from roadtest.policies.checkpoints import read_weights
from roadtest.policies.loading import checkpoint_bytes, load_policy
from roadtest.policies.names import checkpoint_name, checkpoint_step
from roadtest.policies.shapes import architecture_of
from roadtest.scenes.describe import describe_scene
from roadtest.scenes.formats import MAP, SUBMISSION, split_name
from roadtest.scenes.listing import list_scenes
from roadtest.scenes.scene import Scene
from roadtest.scenes.sources import read_sources


def describe(path: Path) -> dict[str, str]:
    if not path.exists():
        raise RoadtestError(f"{path} does not exist.")
    entry = split_name(path.name)[1]
    if path.is_dir() or path.suffix == SUBMISSION or entry not in (None, MAP):
        return _scenes(path)
    if entry is None:
        return _checkpoint(path)
    # Maps and flat weights share a suffix, and neither has a magic number.
    try:
        return describe_scene(Scene.load(path))
    except SceneError as as_map:
        try:
            return _checkpoint(path)
        except PolicyError:
            raise RoadtestError(f"{as_map}. Nor is it a checkpoint's flat export.") from None


def _scenes(path: Path) -> dict[str, str]:
    """How many there are, and the first that can be read. The others are not decoded."""
    scenes = list(list_scenes(path))
    if len(scenes) == 1:
        return describe_scene(Scene.load(path))
    names = listed([scene.name for scene in scenes])
    facts, refusals = {"scenes": f"{len(scenes):,}: {names}"}, []
    if damaged := [
        (scene, scene.record.refusal) for scene in scenes if scene.record and scene.record.refusal
    ]:
        facts["refused"] = f"{len(damaged):,}; the first is {damaged[0][0].place}: {damaged[0][1]}"
    first = next(read_sources(path, "auto", lambda _, reason: refusals.append(reason)), None)
    if first is None:
        raise SceneError(f"{path} has no readable scene; {refusals[0]}")
    return facts | describe_scene(first)


def _checkpoint(path: Path) -> dict[str, str]:
    with naming(path, PolicyError):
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
