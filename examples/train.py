"""Train the demo's three checkpoints: python examples/train.py FOLDER

A small PufferDrive network learns to imitate an expert that can read the whole log. In each round the network
drives and the expert says what it should have done (DAgger). This takes about three minutes on one core.
"""

import argparse
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from roadtest import Drive, Scene
from roadtest.engine.actions import CONTROLS
from roadtest.files import whole_file
from roadtest.kernels.maps import PEDESTRIAN
from roadtest.policies.reference import ReferenceNetwork
from roadtest.scenes.demo import STREET_CLASSES, demo_scene
from roadtest.scenes.formats import gpudrive_json

FIRST_SEED = 1_000_000  # far from the seeds of the scenes that the demo is scored on
WIDTH, HIDDEN = 64, 96
SCENES_PER_ROUND, UPDATES_PER_ROUND, BATCH, MEMORY = 100, 400, 128, 100_000
UPDATES_PER_EPOCH = 80  # PufferDrive numbers its checkpoints by epoch
LEARNING_RATE, GAMMA = 3e-3, 0.98
ACTIONS = torch.tensor(CONTROLS["classic"])  # (91, 2): acceleration and steering

# PufferDrive shrinks a metre to 0.02 or less, too faint to learn from quickly. So training magnifies the
# inputs, and `save` folds these factors into the first layers.
GAINS = {
    "ego": [5, 30, 20, 3, 3, 0, 0],
    "partner": [4, 20, 10, 10, 1, 3, 20],
    "road": [4, 12, 10, 0, 1, 6, 1],
}
INPUT_GAIN = torch.tensor(GAINS["ego"] + 31 * GAINS["partner"] + 128 * GAINS["road"])


class Expert:
    """Follows the human's path, a little ahead of the human's time, and brakes for whoever is in the way."""

    def __init__(self, scene: Scene) -> None:
        human, others = scene.objects[scene.sdc], scene.objects[np.arange(len(scene.objects)) != scene.sdc]
        logged = human["x"] + 1j * human["y"].astype(float)
        logged = np.append(logged, logged[-1] + 30 * np.exp(1j * human["heading"][-1]))
        covered = np.append(0, abs(np.diff(logged)).cumsum())
        self.metres = np.arange(int(covered[-1]))
        self.path, self.goal = np.interp(self.metres, covered, logged), covered[-2]
        self.tangent, self.length = np.gradient(self.path), human["length"]

        bend = abs(np.gradient(np.unwrap(np.angle(self.tangent)))) + 1e-4
        to_go = self.metres - self.metres[:, None]
        self.limit = np.sqrt(np.where(to_go >= 0, 5 / bend + 4 * to_go, np.inf).min(axis=1))

        # Where each other road user is along the path, at each frame, if it is in the way.
        position = others["x"] + 1j * others["y"]
        nearest = abs(position[..., None] - self.path.astype(np.complex64)).argmin(axis=2)
        local = (position - self.path[nearest]) / self.tangent[nearest]
        blocks = abs(local.imag) < (others["width"][:, None] + human["width"]) / 2 + 0.4
        blocks &= (others["valid"] != 0) & (abs(local.real) < 2)
        walkers = others["kind"] == PEDESTRIAN
        for _ in range(40):  # a pedestrian is in the way from 4 s before it steps on the path
            blocks[walkers, :-1] |= blocks[walkers, 1:]
        self.rears = np.where(blocks, nearest + local.real - others["length"][:, None] / 2, np.inf)
        self.speeds = ((others["vx"] + 1j * others["vy"]) / self.tangent[nearest]).real

    def advise(self, pose: np.ndarray, frame: int) -> tuple[float, float, float]:
        """Acceleration, steering, and how far the car has strayed from the path."""
        position, heading, speed = complex(*pose[:2]), pose[2], max(pose[3], 0.1)
        nearest = abs(self.path - position).argmin()
        local = (position - self.path[nearest]) / self.tangent[nearest]
        here = nearest + local.real

        aim = np.interp(here + 3.5 + 0.4 * speed, self.metres, self.path)
        steering = np.angle((aim - position) * np.exp(-1j * heading)) * min(2.0, 24 / speed)

        on_time = (self.goal - here) / max(8 - frame / 10, 1.5)
        acceleration = min(np.clip(2 * (max(on_time, 7) - speed), 0, 2.5), 2 * (self.limit[nearest] - speed))
        gaps = np.where(self.rears[:, frame] > here, self.rears[:, frame] - here - self.length / 2, np.inf)
        if len(gaps):  # the speed from which it could stop 2 m behind where the other could
            stoppable = np.sqrt(np.maximum(5 * (gaps - 2 - 0.5 * speed) + self.speeds[:, frame] ** 2, 0))
            acceleration = min(acceleration, 2.5 * (stoppable.min() - pose[3]))
        return np.clip(acceleration, -4, 4), np.clip(steering, -0.85, 0.85), abs(local)


class Student(ReferenceNetwork):
    """The same function of the same weights, arranged so that it trains several times faster on a CPU."""

    def embed(self, observations: Tensor) -> Tensor:
        rows = observations[:, 7:].unflatten(1, (-1, 7))
        partners, roads = rows[:, :31], rows[:, 31:]
        roads = torch.cat([roads[..., :6], roads[..., 6:] == torch.arange(3)], dim=2)  # lane, line or edge
        ego = self.policy.ego_encoder(observations[:, :7])
        encoded = [
            ego,
            pooled(self.policy.road_encoder, roads),
            pooled(self.policy.partner_encoder, partners),
        ]
        return torch.relu(self.policy.shared_embedding(torch.cat(encoded, dim=1)))


def pooled(encoder: torch.nn.Sequential, rows: Tensor) -> Tensor:
    """`encoder(rows).amax(1)`. With no activation in it, an encoder folds into two small matrices."""
    first, norm, last = encoder
    inner = torch.column_stack([first.weight[:, : rows.shape[2]], first.bias])
    inner, rows = inner - inner.mean(dim=0), functional.pad(rows, (0, 1), value=1)
    variance = (rows @ (inner.T @ inner / len(inner)) * rows).sum(dim=2, keepdim=True)
    rows, outer = rows * torch.rsqrt(variance + norm.eps), last.weight * norm.weight @ inner
    winners = (outer.detach() @ rows.detach().mT).numpy().argmax(axis=2)  # only these rows need a gradient
    best = rows.gather(1, torch.from_numpy(winners)[..., None].expand(-1, -1, rows.shape[2]))
    return (best * outer).sum(dim=2) + last(norm.bias)


def preferences(advice: Tensor) -> Tensor:
    """The expert's continuous advice as a distribution over the discrete actions."""
    misses = (advice[:, None] - ACTIONS) / torch.tensor([0.8, 0.1])
    return torch.softmax(-misses.square().sum(dim=2) / 2, dim=1)


@torch.no_grad()
def play(network: ReferenceNetwork, experts: dict[Scene, Expert], help_rate: float) -> tuple[Tensor, ...]:
    """Drive each scene once. Returns observations, LSTM states, the expert's advice and returns, by step."""
    drive, advisers = Drive(list(experts)), list(experts.values())
    step, state = drive.reset(), torch.zeros(len(experts), 2 * HIDDEN)
    seen, rewards, arrived = [], torch.zeros(91, len(experts)), 0
    for frame in range(90):
        live = step.scenes[~step.done]
        if not len(live):
            break
        observations = torch.from_numpy(step.observations[~step.done]) * INPUT_GAIN
        poses = zip(live, drive.poses(live), strict=True)
        advice = torch.tensor([advisers[k].advise(pose, frame) for k, pose in poses], dtype=torch.float32)
        seen.append((observations, state[live], advice, torch.tensor(live), torch.full([len(live)], frame)))
        logits, _, state[live] = network(observations, state[live])
        helped = torch.rand(len(live)) < help_rate
        step = drive.step(torch.where(helped, preferences(advice[:, :2]).argmax(1), logits.argmax(1)), live)
        rewards[frame, live] = torch.from_numpy(step.rewards)
        arrived += step.terminated.sum()
    touched = (rewards < -0.25).any(dim=0).sum()
    print(
        f"reached {arrived} goals of {len(experts)}, and touched something in {touched} episodes", flush=True
    )
    for frame in reversed(range(90)):  # rewards become returns
        rewards[frame] += GAMMA * rewards[frame + 1]
    observations, states, advice, scenes, frames = map(torch.cat, zip(*seen, strict=True))
    near = advice[:, 2] < 5
    return observations[near], states[near], advice[near, :2], rewards[frames, scenes][near]


def save(network: ReferenceNetwork, path: Path) -> None:
    weights = network.state_dict()
    for name, gains in GAINS.items():
        first = weights[f"policy.{name}_encoder.0.weight"].clone()
        first[:, : len(gains)] *= torch.tensor(gains)
        weights[f"policy.{name}_encoder.0.weight"] = first
    with whole_file(path) as partial, partial.open("wb") as file:
        torch.save(weights, file)


def scene_of(document: dict[str, Any]) -> Scene:
    """With its roads thinned now, and not in every round."""
    return Scene.of(gpudrive_json.decode(msgspec.json.encode(document)), document["name"]).thinned()


def train(folder: Path, scenes_per_class: int, saves: list[int]) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    seeds = range(FIRST_SEED, FIRST_SEED + scenes_per_class)
    documents = (demo_scene(kind, seed) for kind in STREET_CLASSES for seed in seeds)
    scenes = [scene_of(document) for document in documents]
    experts = {scene: Expert(scene) for scene in scenes}

    network, updates = Student(width=WIDTH, hidden=HIDDEN), max(saves) * UPDATES_PER_EPOCH
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=0.02, fused=True)
    memory: list[Tensor] = []
    for update in range(updates):
        if update % UPDATES_PER_ROUND == 0:
            print(f"Update {update}:", end=" ")
            chosen = [scenes[k] for k in torch.randperm(len(scenes))[:SCENES_PER_ROUND]]
            help_rate = max(0.9 - 0.15 * update / UPDATES_PER_ROUND, 0)
            new = play(network, {scene: experts[scene] for scene in chosen}, help_rate)
            memory = [torch.cat(pair)[:MEMORY] for pair in zip(new, memory or new, strict=True)]
        rows = torch.randint(len(memory[0]), [BATCH])
        observations, states, advice, returns = (column[rows] for column in memory)
        logits, values, _ = network(observations, states)
        loss = functional.cross_entropy(logits, preferences(advice))
        loss += 0.2 * functional.smooth_l1_loss(values, returns)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(1, 1.5 * (1 - update / updates))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        epoch, into_next = divmod(update + 1, UPDATES_PER_EPOCH)
        if epoch in saves and not into_next:
            save(network, folder / f"model_puffer_drive_{epoch:06}.pt")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the checkpoints go")
    parser.add_argument("--scenes", type=int, default=300, help="training scenes for each class")
    parser.add_argument("--save-at", type=int, nargs="+", default=[5, 15, 40], help="the epochs to keep")
    arguments = parser.parse_args()
    train(arguments.folder, arguments.scenes, arguments.save_at)
