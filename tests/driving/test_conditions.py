"""Each key of a condition, through `evaluate`, on scenes that can be worked out by hand."""

import numpy as np
import pandas as pd
import pytest

from builders import mover, scene_of, straight_road
from networks import random_network
from roadtest import Decision, evaluate
from roadtest.driving.changed_scenes import CANNOT_APPLY, under_condition
from roadtest.engine.conditions import Condition
from roadtest.engine.dialects import Interface
from roadtest.engine.rules import Rules
from roadtest.errors import SettingsError
from roadtest.kernels.maps import PEDESTRIAN
from roadtest.policies.policy import Policy

COAST, BRAKE = 45, 6
EVERYTHING = {"action_delay": 2, "position_noise": 0.3, "dropped_partners": 0.2, "start_offset": 0.4}
EVERYTHING |= {"lead_brakes": 4, "pedestrian_early": 1}


class Watcher(Policy):
    """Holds one action, from a given step on, and keeps what it saw."""

    name = "watcher"

    def __init__(self, dialect="drive-2.0", action=COAST, since=0):
        self.interface, self.action, self.since, self.seen = Interface(dialect), action, since, []

    def act(self, observations, state):
        self.seen.append(observations.copy())
        action = self.action if len(self.seen) > self.since else COAST
        return Decision(actions=np.full(len(observations), action))

    def partners(self):
        """(steps, agents, rows, 2) positions in metres; zero where a row is empty."""
        first, size = self.interface.ego_size, self.interface.row_size
        rows = np.array(self.seen)[:, :, first : first + 31 * size]
        return rows.reshape(*rows.shape[:2], 31, size)[..., :2] / 0.02


class Stopper(Policy):
    """Brakes to a standstill from a given step on."""

    name, interface, state_size = "stopper", Interface(action_type="continuous"), 1

    def __init__(self, since):
        self.since = since

    def act(self, observations, state):
        pedal = np.where(state[:, 0] >= self.since, -observations[:, 2] * 100 / 0.4, 0)
        return Decision(actions=np.column_stack([pedal, 0 * pedal]), state=state + 1)


def following(name="following", *more):
    return scene_of([mover(speed=10), mover(x=20, speed=10), *more], name=name)


def crossing(seconds):
    """A pedestrian who is in the middle of the lane at x = 50 at this time. The human is there at 5 s."""
    return mover(50, -1.5 * seconds, 1.5, np.pi / 2, PEDESTRIAN, 0.5, 0.5)


def drive(scenes, policy, **options):
    return evaluate(scenes, policy, **{"backend": "c"} | options)


def test_size_zero_gives_the_plain_rows():
    scenes, network = [following(), scene_of([mover(speed=10)], name="alone")], random_network()
    zero = dict.fromkeys(Condition.__struct_fields__, 0)
    plain = drive(scenes, network, actions="sample")
    pd.testing.assert_frame_equal(
        drive(scenes, network, actions="sample", condition=zero), plain, check_exact=True
    )
    assert plain[["condition", "avoidable"]].isna().all(axis=None)


def test_a_delay_is_the_same_as_acting_that_much_later():
    late = drive(following(), Watcher(action=BRAKE), condition={"action_delay": 3})
    later = drive(following(), Watcher(action=BRAKE, since=3))
    prompt = drive(following(), Watcher(action=BRAKE))
    assert late.mean_displacement[0] == later.mean_displacement[0] != prompt.mean_displacement[0]
    assert late.condition[0] == "action_delay 3" and late.avoidable[0]


def test_each_agent_keeps_its_own_delayed_actions_as_others_arrive():
    scenes = [scene_of([mover(speed=10, goal=(goal, 0))], name=f"to {goal}") for goal in (5, 80, 20, 60)]
    network, condition = random_network(), {"action_delay": 4}
    alone = pd.concat([drive(scene, network, condition=condition) for scene in scenes], ignore_index=True)
    together = drive(scenes, network, condition=condition)
    assert together.steps.nunique() > 1
    assert together.mean_displacement.tolist() == alone.mean_displacement.tolist()


@pytest.mark.parametrize("dialect", ["drive-2.0", "drive-3.0"])
@pytest.mark.parametrize("control_mode", ["control_sdc_only", "control_vehicles"])
def test_noise_has_the_stated_size_and_moves_nobody(dialect, control_mode):
    scene = scene_of([mover(speed=5, goal=(200, 0)), mover(x=20, speed=5, goal=(200, 0))])
    clear, blurred, options = Watcher(dialect), Watcher(dialect), {"episodes": 10}
    options["env"] = {"control_mode": control_mode}
    plain = drive(scene, clear, **options)
    noisy = drive(scene, blurred, condition={"position_noise": 0.3}, **options)
    of_partner = (blurred.partners() - clear.partners())[:, :, 0]
    of_goal = (np.array(blurred.seen) - clear.seen)[:, :, :2] * 200
    for errors in (of_partner, of_goal):
        assert errors.std(axis=(0, 1)) == pytest.approx([0.3, 0.3], rel=0.1)
        assert abs(errors.mean()) < 0.03
    assert not blurred.partners()[:, :, 1:].any()
    columns = plain.columns.difference(["condition", "avoidable"])
    pd.testing.assert_frame_equal(noisy[columns], plain[columns], check_exact=True)


@pytest.mark.parametrize("dialect", ["drive-2.0", "drive-3.0"])
@pytest.mark.parametrize("protocol", ["full", "pufferdrive"])
def test_dropped_partners_are_missed_at_the_stated_rate(dialect, protocol):
    scene, watcher = scene_of([mover(speed=5, goal=(200, 0)), mover(x=20, speed=5)]), Watcher(dialect)
    drive(scene, watcher, protocol=protocol, episodes=10, condition={"dropped_partners": 0.3})
    assert 1 - watcher.partners()[:, :, 0].any(axis=-1).mean() == pytest.approx(0.3, abs=0.05)


def test_a_partner_that_is_never_seen_is_still_hit():
    watcher = Watcher()
    rows = drive(scene_of([mover(speed=10), mover(x=40)]), watcher, condition={"dropped_partners": 1})
    assert rows.at_fault_collision[0] and not watcher.partners().any()


def test_the_draws_follow_the_seed_and_the_scene_but_not_the_policy_or_its_batch():
    def errors(scenes, dialect="drive-2.0", action=COAST, seed=0):
        clear, blurred = Watcher(dialect, action), Watcher(dialect, action)
        drive(scenes, clear, env={"episode_length": 20})
        drive(scenes, blurred, env={"episode_length": 20}, seed=seed, condition={"position_noise": 0.5})
        return (blurred.partners() - clear.partners())[:, -1, 0]

    usual = errors(following())
    assert np.allclose(errors([following("other"), following()], "drive-3.0", BRAKE), usual, atol=1e-3)
    assert not np.allclose(errors(following(), seed=1), usual, atol=0.1)
    assert not np.allclose(errors(following("other")), usual, atol=0.1)


@pytest.mark.parametrize("dialect", ["drive-2.0", "drive-3.0"])
def test_the_keys_combine_and_the_backends_agree(dialect):
    scene, network = following("all", crossing(7)), random_network(Interface(dialect))
    c, numba = (evaluate(scene, network, condition=EVERYTHING, backend=name) for name in ("c", "numba"))
    assert len(c) == 1
    pd.testing.assert_frame_equal(c, numba, check_exact=True)


def test_the_human_is_measured_in_the_world_as_it_was_logged():
    scene = following("all", crossing(7))
    plain, changed = (
        drive(scene, "constant_velocity", condition=condition) for condition in (None, EVERYTHING)
    )
    humans = plain.filter(like="human_").columns
    pd.testing.assert_frame_equal(changed[humans], plain[humans], check_exact=True)
    assert plain.success[0] and changed.at_fault_collision[0] and changed.driving_score[0] == 0


def test_a_near_miss_of_the_braking_leader_is_not_forgiven():
    (row,) = drive(following(), Stopper(since=25), condition={"lead_brakes": 4}).itertuples()
    assert row.success and not row.ttc_ok and row.human_ttc_ok and row.driving_score < 0.6


def test_waiting_behind_a_leader_that_bars_the_goal_is_a_success():
    # The leader stops at x = 42.5, and the stopper 12 m after it begins to brake.
    waits, freezes, crashes = (
        drive(following(), Stopper(since), condition={"lead_brakes": 4}).iloc[0] for since in (21, 5, 35)
    )
    assert waits.success and not waits.goal_reached and waits.progress == 1 and waits.freezing_share == 0
    assert not freezes.success and freezes.progress < 0.3 and freezes.freezing_share > 0.5
    assert not crashes.success and crashes.collided_with == 1
    assert waits.avoidable and freezes.avoidable and crashes.avoidable


def test_waiting_is_no_success_where_the_goal_is_within_reach():
    scene = scene_of([mover(speed=10, goal=(36, 0)), mover(x=20, speed=10)])
    (row,) = drive(scene, Stopper(since=20), condition={"lead_brakes": 4}).itertuples()
    assert not row.success and not row.collided and row.avoidable


def test_a_failure_that_the_careful_driver_shares_is_not_avoidable():
    road = straight_road(end=400)
    tailgating = scene_of([mover(speed=30), mover(x=5, speed=30)], road)
    (row,) = drive(tailgating, "constant_velocity", condition={"lead_brakes": 12}).itertuples()
    assert row.at_fault_collision and row.avoidable is False


def test_the_pedestrian_is_the_first_who_crossed_behind_the_human():
    scene = scene_of([mover(speed=10), crossing(2), crossing(8.5), crossing(7)])
    assert drive(scene, "log_replay").success[0]
    (row,) = drive(scene, "log_replay", condition={"pedestrian_early": 2}).itertuples()
    assert row.collided_with == 3 and row.vru_collision and not row.human_fails


def test_a_shifted_start_takes_the_side_that_has_room():
    rules = Rules(condition=Condition(start_offset=1))

    def starts(*others):
        scenes = [
            scene_of([mover(speed=10), *others], straight_road((-4, 0, 4)), name=name) for name in "abcdefgh"
        ]
        return {under_condition(scene, rules).objects.y[0, 0] for scene in scenes}

    assert starts() == {-1, 1}
    assert starts(mover(y=2.5, speed=10)) == {-1}


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ({"lead_brakes": 4}, "no moving leader"),
        ({"pedestrian_early": 1}, "no pedestrian walks into"),
        ({"start_offset": 2}, "on a kerb"),
        ({"start_offset": 5}, "on a kerb"),
    ],
)
def test_a_scene_to_which_it_cannot_apply_has_a_reason_and_no_row(condition, cause):
    strolling = mover(50, 2.3, 1.5, kind=PEDESTRIAN, length=0.5, width=0.5)
    rows = drive(scene_of([mover(speed=10), strolling]), "careful", condition=condition)
    reason = rows.attrs["excluded"]["scene"]
    assert rows.empty and reason.startswith(CANNOT_APPLY) and cause in reason


@pytest.mark.parametrize(
    ("condition", "options", "message"),
    [
        ({"action_dela": 1}, {}, "Did you mean condition.action_delay"),
        ({"action_delay": -1}, {}, "action_delay: expected int >= 0"),
        ({"action_delay": 0.2}, {}, "action_delay: expected int"),
        ({"position_noise": float("nan")}, {}, "position_noise"),
        ({"dropped_partners": 20}, {}, "dropped_partners: expected float <= 1"),
        ({"lead_brakes": 4}, {"protocol": "pufferdrive"}, "lead_brakes needs the full protocol"),
        ({"start_offset": 1}, {"env": {"control_mode": "control_vehicles"}}, "needs env.control_mode"),
    ],
)
def test_bad_conditions_are_refused(condition, options, message):
    with pytest.raises(SettingsError, match=message):
        drive(following(), "constant_velocity", condition=condition, **options)


def test_a_baseline_that_a_key_cannot_reach_says_so(caplog):
    drive(following(), "log_replay", condition={"action_delay": 2, "start_offset": 0.5})
    assert "log_replay is not affected by action_delay." in caplog.text
