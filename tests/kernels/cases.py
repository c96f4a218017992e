"""Seeded evaluations that between them reach every kernel. Running one needs neither torch nor numba."""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import faults
from builders import line, mover, scene_from, scene_of, signalled
from long_logs import TEN_MINUTES, UTM, highway
from roadtest.driving.loop import run_episodes
from roadtest.driving.rows import episode_rows
from roadtest.driving.waves import Options
from roadtest.engine.dialects import DRIVE_2, INTERFACES, Interface
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.judging.thresholds import Thresholds
from roadtest.policies.loading import load_policy
from roadtest.policies.network import Network
from roadtest.policies.policy import Policy
from roadtest.scenes.demo import STREET_CLASSES, demo_scene
from roadtest.scenes.formats import pufferdrive_map
from roadtest.scenes.repair import repaired
from roadtest.scenes.scene import Scene

MODES = ["control_sdc_only", "control_vehicles", "control_agents", "control_wosac"]
ROUNDS = 2  # over the interfaces: one under `full`, and one under a PufferDrive protocol
COUNT = ROUNDS * len(INTERFACES) + 6


class Case(NamedTuple):
    documents: list[dict]
    policy: Policy
    rules: Rules
    options: Options


document = functools.cache(demo_scene)


@functools.cache
def awkward_scenes():
    """A crowd that no buffer holds; no roads; leaving the grid; a crash and a goal at once; a light."""
    rng = np.random.default_rng(0)
    crowd = [mover(*rng.uniform(-30, 30, 2), rng.uniform(0, 3), rng.uniform(-3, 3)) for _ in range(200)]
    for body in crowd[3:]:
        body["valid"][0], body["expert"] = 0, 1  # so that few of them are driven
    parked = mover(x=3)
    parked["expert"] = 1
    lit = signalled(
        scene_of([mover(speed=8)], name="lit"), (line((30, 0), (50, 0)), np.repeat([6, 5, 4, 6], 23)[:91])
    )
    return [
        replace(lit, speed_limits=np.full(len(lit.roads), 6, np.float32)),
        scene_of([mover(speed=5), parked], name="crashing"),
        scene_of([mover(speed=5, goal=(5, 0))], name="arriving"),
        scene_of([mover(speed=5), *crowd], name="crowd"),
        scene_of([mover(speed=5), mover(x=20)], roads=[], name="roadless"),
        scene_of([mover(speed=30, heading=1.5)], name="leaving"),
    ]


def network(interface, seed, **sizes):
    from networks import random_network

    weights = random_network(interface, seed, **sizes).state_dict()
    return Network("random", {key: value.numpy() for key, value in weights.items()})


def case(number):
    """Networks of every interface, in every control mode; then the baselines."""
    rng = np.random.default_rng(number)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    turn, place = divmod(number, len(INTERFACES))
    if turn < ROUNDS:
        interface, full = INTERFACES[place], turn % 2 == 0
        sizes = {"width": pick(8, 16, 40), "hidden": pick(24, 32, 48), "recurrent": pick(True, True, False)}
        policy = network(interface, number, **sizes)
    else:
        interface, full, policy = (
            Interface(),
            place < 4,
            load_policy(["log_replay", "idm", "careful"][place % 3]),
        )
    env = {
        "control_mode": MODES[(turn + place + place // len(MODES)) % len(MODES)],
        "init_mode": pick("create_all_valid", "create_all_valid", "create_only_controlled"),
        "init_steps": pick(0, 0, 10),
        "episode_length": pick(50, 91, 110),
        "observed_partners": pick(None, None, 1, 128),
        "observed_road_segments": pick(None, None, 3, 300),
    }
    if full:
        protocol, traffic = "full", pick("replay", "reactive")
    else:
        release = interface.dialect == DRIVE_2 and pick(True, False)
        protocol, traffic = "pufferdrive-release" if release else "pufferdrive", "replay"
        env |= {"goal_behavior": place % 3, "collision_behavior": place // 2 % 3}
        env |= {"offroad_behavior": pick(0, 1, 2), "termination_mode": pick(0, 1)}
    documents = [document(pick(*STREET_CLASSES), pick(0, 1, 2)) for _ in range(2)]
    rules = Rules(protocol, interface, Env(**env), traffic=traffic)
    return Case(documents, policy, rules, Options(sample=True, seed=number, keep_observations=True))


def long_policies():
    """In reactive traffic: one that keeps up, one that leaves the road, and one that holds up the queue."""
    return [load_policy("idm"), network(Interface(), 0), load_policy("constant_velocity")]


def run_long(policy):
    """The recording and the rows of ten minutes in UTM coordinates."""
    (result,) = drive([highway(TEN_MINUTES, UTM)], policy, Rules(traffic="reactive"), Options(sample=True))
    return result


def run(case):
    """From JSON, through maps and the loop, to rows. Returns the maps, and each recording with its rows."""
    thinned = [scene_from(document).thinned(case.rules.dialect.thinning) for document in case.documents]
    maps = [pufferdrive_map.encode(scene, 0) for scene in thinned]
    scenes = [Scene.of(pufferdrive_map.decode(file), str(k)) for k, file in enumerate(maps)]
    scenes.append(repaired(faults.wrecked(scenes[0], np.random.default_rng(case.options.seed))))
    return maps, drive(scenes + awkward_scenes(), case.policy, case.rules, case.options)


def drive(scenes, policy, rules, options):
    recordings = run_episodes(scenes, policy, rules, options, lambda *_: None)
    return [(recording, episode_rows(recording.rollouts, rules, Thresholds())) for recording in recordings]
