"""`Drive` alone, with observations: about 1,000 agents in self-play repeat what the checkpoint chose."""

from collections.abc import Iterator

import numpy as np

from benchmarks.figures import Figure, least_seconds
from benchmarks.workloads import Workload
from benchmarks.yardsticks import Y_AGENT_STEPS, y_seconds
from roadtest import Drive, Scene, load_policy

AGENTS, STEPS, REPEATS = 1000, 91, 10


def measure(work: Workload) -> Iterator[Figure]:
    def self_play(scenes: list[Scene]) -> Drive:
        return Drive(scenes, protocol="pufferdrive-release", control_mode="control_vehicles")

    five = [Scene.load(path) for path in work.five]
    drive = self_play(five * round(AGENTS / len(self_play(five).agent_scene)))
    policy, state, actions = load_policy(work.checkpoint), drive.reset(), []
    memory = np.zeros((len(state.agent), policy.state_size), np.float32)
    for _ in range(STEPS):
        decision = policy.act(state.observations, memory)
        assert decision.logits is not None
        actions.append(decision.logits.argmax(axis=1))
        state, memory = drive.step(actions[-1]), decision.state

    def repeat() -> None:
        drive.reset()
        for chosen in actions:
            drive.step(chosen)

    seconds = least_seconds(repeat, REPEATS) / (STEPS * len(state.agent))
    measured = f"{1 / seconds:,.0f} agent-steps/s; {len(state.agent):,} agents"
    yield Figure("Bare simulator", seconds / (y_seconds() / Y_AGENT_STEPS), "× network", 0.016, measured)
