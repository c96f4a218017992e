"""The simulator against traces recorded from PufferDrive 2.0."""

import dataclasses
import functools
import json

import numpy as np
import pytest

from roadtest import Drive, Scene, load_policy
from roadtest.engine.native_metrics import lane_aligned, native_metrics
from roadtest.kernels.world import FROZEN

TRACES = 65
PROTOCOLS = {"release": "pufferdrive-release", "replay-fix": "pufferdrive"}
KINDS = {"vehicle": 1, "pedestrian": 2, "cyclist": 3}
ACTOR_LIMITS = {"x": 2e-3, "y": 2e-3, "heading": 1e-4, "vx": 1e-3, "vy": 1e-3}
FLAGS = {
    "contact": "contact",
    "stopped": "stopped",
    "removed": "removed",
    "respawn_count": "respawns",
    "n_roads": "view_count",
}

load_scene = functools.cache(lambda path: Scene.load(path))


def open_trace(data, number):
    paths = sorted(path for path in (data / "reference/traces").glob("*.npz") if "policy" not in path.name)
    assert len(paths) == TRACES
    trace = dict(np.load(paths[number], allow_pickle=False))
    settings = json.loads(str(trace["settings"]))
    scene = load_scene(data / "scenarios" / settings["scenario"])
    objects = scene.objects.copy()
    for index, kind in (settings["object_types"] or {}).items():
        objects["kind"][int(index)] = KINDS[kind]
    sdc = scene.sdc if settings["sdc_track_index"] is None else settings["sdc_track_index"]
    scene = dataclasses.replace(scene, objects=objects, sdc=sdc)
    print(paths[number].name)
    return trace, settings, Drive([scene], protocol=PROTOCOLS[settings["variant"]], **settings["env"])


def close(found, expected, limit, what):
    assert np.abs(np.asarray(found, float) - expected).max(initial=0) <= limit, what


def check_row(trace, row, drive, state):
    world = drive._simulator.world
    assert world.scenes["clock"][0] == trace["timestep"][row]
    for name, limit in ACTOR_LIMITS.items():
        close(world.actors[name], trace[name][row], limit, (name, row))
    close(world.agents["goal"][:, :2].T, [trace["goal_x"][row], trace["goal_y"][row]], 2e-3, ("goal", row))
    for name, field in FLAGS.items():
        assert world.agents[field].tolist() == trace[name][row].tolist(), (name, row)
    respawned = trace["respawn_count"][row] > trace["respawn_count"][max(row - 1, 0)]  # which clears the flag
    assert (lane_aligned(drive._simulator) & ~respawned).tolist() == trace["lane_aligned"][row].tolist(), row
    for name in {"a_long", "a_lat", "steering"} & trace.keys():
        close(world.agents[name], trace[name][row], 1e-4, (name, row))
    partners = state.observations[:, -159 * 7 : -128 * 7].reshape(-1, 31, 7)
    assert partners.any(axis=2).sum(axis=1).tolist() == trace["n_partners"][row].tolist(), row
    for (at, agent), expected in zip(trace["obs_index"], trace["obs"], strict=True):
        if at == row:
            close(state.observations[agent], expected, 1e-4, ("observation", row, agent))


@pytest.mark.parametrize("number", range(TRACES))
def test_stored_actions_reproduce_the_trace(data, backend, number):
    trace, _, drive = open_trace(data, number)
    world = drive._simulator.world
    scene, agents = world.scenes[0], len(world.agents)
    assert scene["centre"][:2].tolist() == trace["centre"].tolist()
    assert [scene["columns"], scene["rows"]] == trace["grid_shape"].tolist()
    assert world.actors["object"].tolist() == [*trace["controlled"], *trace["background"]]
    background = world.actors[agents:]
    assert sorted(background["object"][background["motion"] != FROZEN]) == sorted(trace["replayed"])
    close([world.actors["length"], world.actors["width"]], [trace["length"], trace["width"]], 0, "sizes")

    state, episodes = drive.reset(), []
    check_row(trace, 0, drive, state)
    for row, actions in enumerate(trace["actions"], start=1):
        if state.done[0]:
            episodes.append((row, native_metrics(drive._simulator)))
        state = drive.step(actions)
        close(state.rewards, trace["reward"][row - 1], 1e-5, ("reward", row))
        check_row(trace, row, drive, state)

    assert [row for row, _ in episodes] == trace["log_row"].tolist()
    for (_, metrics), expected, log in zip(episodes, trace["agent_metrics"], trace["log"], strict=True):
        for name, values in zip(trace["agent_metric_keys"], expected.T, strict=True):
            close(metrics[name], values, 1e-3 if name in ("episode_return", "speed_at_goal") else 0, name)
        completion = metrics["goals_reached_this_episode"].sum() / metrics["goal_attempts"].sum()
        assert completion == pytest.approx(log[trace["log_keys"].tolist().index("completion_rate")])


@pytest.mark.parametrize("number", range(22))
def test_the_checkpoint_chooses_the_stored_greedy_actions(data, backend, number):
    trace, settings, drive = open_trace(data, number)
    policy = load_policy(data / "reference/checkpoints" / settings["checkpoint"])
    state = drive.reset()
    memory = np.zeros((len(state.agent), policy.state_size), np.float32)
    for actions, margin in zip(trace["actions"], trace["logit_margin"], strict=True):
        decision = policy.act(state.observations, memory)
        clear = margin > 1e-3
        assert decision.logits.argmax(axis=1)[clear].tolist() == actions[clear].tolist()
        state, memory = drive.step(actions), decision.state
