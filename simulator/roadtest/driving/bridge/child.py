"""The bridge's far end: a script for the user's Python, which may be old and need not have roadtest.

It answers each line of JSON with another, and leaves the arrays in a file. Forks print to stdout, also from
C, so the lines go through a socket. `process.py` describes a request.
"""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import json
import os
import resource
import socket
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

MAP = Path("resources/drive/binaries/map_000.bin")  # some forks read no other place


class Failure(Exception):
    """Its arguments are the stage that failed, and the cause."""


@contextmanager
def stage(name: str) -> Iterator[None]:
    try:
        yield
    except Failure:
        raise
    except Exception as error:
        traceback.print_exc()
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename != __file__ and not any(w in frame.filename for w in ("/lib/python", "<"))
        ]
        place = f" in {Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
        raise Failure(name, f"{type(error).__name__}{place}: {' '.join(str(error).split())}") from None


def make_world(request: dict, world: dict) -> Any:
    """With one map there is nothing for it to draw at random. The file is read at once."""
    with stage("import"):
        importlib.import_module("torch")
        drive = importlib.import_module("pufferlib.ocean.drive.drive").Drive
    known, settings = inspect.signature(drive).parameters, request["settings"]["env"]
    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in known.values())
    if not takes_any and (unknown := sorted(settings.keys() - known.keys())):
        raise Failure("setting", unknown[0])
    fixed = {**request["fixed"], "num_agents": world["agents"], "seed": world["seed"]}
    Path(world["map"]).replace(MAP)
    env = drive(**settings, **{key: value for key, value in fixed.items() if key in known})
    if list(env.agent_offsets) != [0, world["agents"]]:
        raise Failure("world", f"it controls {env.agent_offsets[1]} agents, not {world['agents']}")
    return env


def build_network(env: Any, settings: dict, path: str) -> Any:
    import torch

    classes, names = importlib.import_module("pufferlib.ocean.torch"), settings["base"]
    network = getattr(classes, names["policy_name"])(env, **settings["policy"])
    if names["rnn_name"]:
        network = getattr(classes, names["rnn_name"])(env, network, **settings["rnn"])
    with stage("file"):
        saved = torch.load(path, map_location="cpu", weights_only=True)
        for key in ("state_dict", "model_state_dict", "model"):
            saved = saved.get(key, saved)
        if not all(torch.is_tensor(tensor) for tensor in saved.values()):
            raise Failure("file", "it is not a plain state dict of tensors")
    weights = {
        ".".join(part for part in key.split(".") if part not in ("module", "_orig_mod")): tensor
        for key, tensor in saved.items()
    }
    wanted = network.state_dict()
    for key in [*wanted, *weights]:
        has, needs = (tuple(side[key].shape) if key in side else "absent" for side in (weights, wanted))
        if has != needs:
            raise Failure("shapes", f"{key} is {has} in the file, and {needs} in the network")
    network.load_state_dict(weights)
    return network


def call_loader(env: Any, target: str, path: str, project: str) -> Any:
    """In the user's working directory, where its relative paths mean something."""
    where, _, name = target.rpartition(":")
    scratch = Path.cwd()
    os.chdir(project)
    try:
        if where.endswith(".py"):
            script = Path(where).expanduser().resolve()
            sys.path.insert(1, str(script.parent))
            spec: Any = importlib.util.spec_from_file_location(f"roadtest_policy_{script.stem}", script)
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        else:
            sys.path.append(project)
            module = importlib.import_module(where)
        return getattr(module, name)(path, env)
    finally:
        os.chdir(scratch)


class Driver:
    """A network, and its memory of the episodes that it is driving."""

    def __init__(self, env: Any, settings: dict, policy: dict) -> None:
        import torch

        torch.set_num_threads(1)  # sums that are split between threads round differently
        torch.manual_seed(0)
        self.policy = policy
        self.choices = [int(count) for count in getattr(env.single_action_space, "nvec", ())]
        if policy["loader"]:
            self.network = call_loader(env, policy["loader"], policy["path"], policy["project"])
        else:
            self.network = build_network(env, settings, policy["path"])
        if isinstance(self.network, torch.nn.Module):
            self.network.eval()
        self.forward = getattr(self.network, "forward_eval", None) or self.network.forward
        self.takes_state = len(inspect.signature(self.forward).parameters) > 1

    def start(self, slots: int, seed: int) -> None:
        import torch

        torch.manual_seed(seed)
        size = getattr(self.network, "hidden_size", None)
        self.state = {key: torch.zeros(slots, size) if size else None for key in ("lstm_h", "lstm_c")}

    def act(self, observations: Any, streams: list) -> tuple[Any, Any]:
        """Actions and values. To sample, `streams` has each world's generator and rows."""
        import numpy as np
        import torch

        with torch.no_grad():
            outputs, value = self.forward(torch.from_numpy(observations), *[self.state] * self.takes_state)
        values = np.full(len(observations), np.nan) if value is None else value.reshape(-1).numpy()
        if isinstance(outputs, torch.distributions.Normal):
            actions = outputs.loc.numpy().copy()
            for generator, rows in streams:
                actions[rows] += outputs.scale[rows].numpy() * generator.normal(size=actions[rows].shape)
            if not np.isfinite(actions).all():
                raise Failure("policy", "NaN or infinity as its actions")
            return actions.clip(-1, 1), values
        heads = [head.numpy().copy() for head in ([outputs] if torch.is_tensor(outputs) else outputs)]
        for logits in heads:
            if not np.isfinite(logits.max(axis=1)).all():
                raise Failure("policy", "NaN or infinity as its logits")
            for generator, rows in streams:  # the largest with Gumbel's noise is a draw from the softmax
                logits[rows] += generator.gumbel(size=logits[rows].shape)
        if (sizes := [logits.shape[1] for logits in heads]) != self.choices:
            raise Failure("policy", f"{sizes} logits, where the simulator has {self.choices} actions")
        return np.stack([logits.argmax(axis=1) for logits in heads], axis=1), values


def drive(request: dict, envs: list, driver: Driver | None) -> None:
    """Without a driver, each agent takes the middle action, and so rolls on."""
    import numpy as np

    worlds, steps, space = request["worlds"], request["steps"], envs[0].single_action_space
    ends = np.cumsum([world["agents"] for world in worlds]).tolist()
    places = [(env, slice(ends[k] - worlds[k]["agents"], ends[k])) for k, env in enumerate(envs)]
    slots = max(ends[-1], request["slots"])
    observations = np.zeros((slots, *envs[0].single_observation_space.shape), np.float32)
    x, y, heading, reward, value = np.full((5, steps + 1, slots), np.nan, np.float32)
    actions = np.tile(space.nvec // 2 if hasattr(space, "nvec") else np.zeros(space.shape), (slots, 1))
    streams = [(np.random.default_rng(worlds[k]["seed"]), rows) for k, (_, rows) in enumerate(places)]
    if driver:
        driver.start(slots, worlds[0]["seed"])

    for step in range(steps + 1):
        for index, (env, rows) in enumerate(places):
            if step == 0:
                observations[rows] = env.reset(worlds[index]["seed"])[0]
            else:
                observations[rows], reward[step, rows] = env.step(actions[rows])[:2]
            pose = env.get_global_agent_state()
            x[step, rows], y[step, rows], heading[step, rows] = pose["x"], pose["y"], pose["heading"]
        if driver and step < steps:
            with stage("policy"):
                actions, value[step] = driver.act(observations, streams if driver.policy["sample"] else [])
    np.savez("driven.npz", x=x, y=y, heading=heading, reward=reward, value=value, observations=observations)


def main() -> None:
    descriptor, root = sys.argv[1:]
    sys.path[0], sys.argv[1:] = root, []
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    driver = None
    with socket.socket(fileno=int(descriptor)).makefile("rw") as channel:
        for line in channel:
            request, envs, failure = json.loads(line), [], None
            try:
                with stage("world"):
                    for world in request["worlds"]:
                        envs.append(make_world(request, world))
                    if request["policy"] and not (driver and driver.policy == request["policy"]):
                        with stage("build"):
                            driver = Driver(envs[0], request["settings"], request["policy"])
                    drive(request, envs, driver if request["policy"] else None)
            except Failure as error:
                failure = error.args
            for env in envs:
                env.close()
            print(json.dumps(failure), file=channel, flush=True)


if __name__ == "__main__":
    main()
