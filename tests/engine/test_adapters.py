"""The Gymnasium and PettingZoo adapters, under those libraries' own checkers."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import parallel_to_aec

from builders import mover, scene_of, straight_road
from roadtest import Drive
from roadtest.adapters import GymnasiumEnv, PettingZooEnv
from roadtest.errors import SettingsError

COAST = 45
SCENES = [
    scene_of([mover(speed=10, goal=(6.5, 0)), mover(30), mover(-20, 4, speed=5)], straight_road((0, 4))),
    scene_of([mover(speed=3), mover(15, speed=4, goal=(19, 0))], name="other"),
]
OPTIONS = pytest.mark.parametrize(
    "options",
    [{}, {"action_type": "continuous"}, {"dialect": "drive-3.0", "protocol": "pufferdrive"}],
    ids=["default", "continuous", "drive-3.0"],
)


@OPTIONS
@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker(options):
    check_env(gymnasium.make("roadtest.adapters:roadtest/Drive-v0", scenes=SCENES, **options).unwrapped)


@OPTIONS
@pytest.mark.filterwarnings("error")
def test_pettingzoos_checkers(options):
    parallel_api_test(PettingZooEnv(SCENES[0], **options), num_cycles=200)
    parallel_seed_test(lambda: PettingZooEnv(SCENES, **options))


@pytest.mark.filterwarnings("ignore::UserWarning")  # advice: to render, and to have all agents end together
def test_pettingzoo_takes_scenes_with_different_agents():
    parallel_api_test(PettingZooEnv(SCENES), num_cycles=200)
    api_test(parallel_to_aec(PettingZooEnv(SCENES)), num_cycles=200)


def test_gymnasium_gives_what_drive_does():
    env, drive = GymnasiumEnv(SCENES), Drive(SCENES[0])
    observation, info = env.reset(options={"scene": 0})
    assert np.array_equal(observation, drive.reset().observations[0]) and info == {"scene": 0, "contact": 0}
    for step in range(5):
        (observation, *rest, _), now = env.step(58), drive.step([58])
        assert np.array_equal(observation, now.observations[0])
        assert rest == [now.rewards[0], step == 4, False]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(COAST)
    with pytest.raises(SettingsError, match="use PettingZooEnv"):
        GymnasiumEnv(SCENES, control_mode="control_vehicles")


def test_scenes_are_drawn_by_the_seed():
    env = GymnasiumEnv(SCENES)
    draws = [[env.reset(seed=None if k else seed)[1]["scene"] for k in range(20)] for seed in (1, 1, 2)]
    assert draws[0] == draws[1] != draws[2] and set(draws[0]) == {0, 1}


def test_gymnasiums_vector_environments_restart_episodes():
    envs = gymnasium.make_vec("roadtest.adapters:roadtest/Drive-v0", 2, scenes=SCENES[0])
    start, _ = envs.reset(seed=0)
    steps = [envs.step([COAST, 6]) for _ in range(6)]
    assert [step[2].tolist() for step in steps[4:]] == [[True, False], [False, True]]
    restart = 4 if gymnasium.__version__.startswith("0.") else 5  # before 1.0, within the last step
    assert np.array_equal(steps[restart][0][0], start[0])


def test_pettingzoo_agents_leave_one_by_one():
    env = PettingZooEnv(SCENES, episode_length=9)
    assert env.possible_agents == ["agent_0", "agent_1", "agent_2"]
    observations, _ = env.reset(options={"scene": 0})
    assert list(observations) == env.agents == ["agent_0", "agent_2"]
    with pytest.raises(ValueError, match=r"each agent, but \['agent_2'\] have none"):
        env.step({"agent_0": COAST})
    with pytest.raises(ValueError, match=r"no agents \['agent_1'\]"):
        env.step(dict.fromkeys(env.possible_agents, COAST))

    steps = []
    while env.agents:
        steps.append(env.step({name: {"agent_0": COAST, "agent_2": 84}[name] for name in env.agents}))
    assert [len(observations) for observations, *_ in steps] == [2] * 5 + [1] * 3
    assert (steps[4][1]["agent_0"], steps[4][2]) == (1, {"agent_0": True, "agent_2": False})
    assert steps[7][2:4] == ({"agent_2": False}, {"agent_2": True})
    assert steps[7][0]["agent_2"][2] * 100 == pytest.approx(5 + 8 * 0.4)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step({})


@pytest.mark.parametrize("adapter", [GymnasiumEnv, PettingZooEnv])
def test_the_usual_keywords_are_taken(adapter):
    env = {"control_mode": "control_sdc_only", "action_type": "continuous"}
    made = adapter(SCENES, render_mode=None, env=env)
    assert list(made.drive.agent_counts) == [1, 1] and made.drive.action_count is None
    with pytest.raises(SettingsError, match="do not render"):
        adapter(SCENES, render_mode="human")
