"""Progress, comfort and the score. The human drives 90 m at 10 m/s, and is at its goal in frame 89."""

import numpy as np
import pytest
from scipy.signal import savgol_filter

from builders import TIME, mover, scene_of
from judging.hand_driven import expect, judge, judged, path, rollouts_of, rows_from
from roadtest.judging.judge import returns
from roadtest.judging.metrics.score import driving_score
from roadtest.judging.smoothing import savitzky_golay
from roadtest.judging.spans import Spans
from roadtest.judging.thresholds import Thresholds
from roadtest.kernels.tracks import COLLISION, OFFROAD

EGO = mover(speed=10)
OPEN_FIELD = scene_of([EGO], [])


@pytest.mark.usefixtures("backend")
class TestProgress:
    def test_it_is_the_share_of_the_humans_path(self):
        row = judge(OPEN_FIELD, mover(y=5, speed=5))
        expect(row, progress=45 / 89, making_progress=True, goal_reached=False, success=False)
        expect(row, arrival_time=None, arrival_time_ratio=None, peak_speed=5, peak_speed_ratio=0.5)
        expect(row, human_progress=1, human_arrival_time=8.9, driving_score=(5 * 45 / 89 + 7) / 12)

    def test_a_speeder_arrives_early(self):
        row = judge(OPEN_FIELD, mover(speed=20))
        expect(row, progress=1, arrival_time=4.5, arrival_time_ratio=4.5 / 8.9, peak_speed_ratio=2)

    def test_standing_still_scores_nothing(self):
        expect(judge(OPEN_FIELD, mover()), progress=2 / 89, making_progress=False, driving_score=0)
        expect(judge(OPEN_FIELD, mover(), min_progress=0.01), making_progress=True)
        expect(judge(OPEN_FIELD, mover(), progress_floor=20), progress=20 / 89, making_progress=True)

    def test_reversing_far_gives_none(self):
        expect(judge(OPEN_FIELD, mover(speed=-0.2)), progress=2 / 89)
        expect(judge(OPEN_FIELD, mover(speed=-0.3)), progress=0, peak_speed=0.3)

    def test_it_does_not_jump_across_a_u_turn(self):
        along = 10 * TIME
        turn = np.clip((along - 40) / 3, 0, np.pi)
        x = np.minimum(along, 40) + 3 * np.sin(turn) - np.maximum(along - 40 - 3 * np.pi, 0)
        scene = scene_of([path(x, 3 - 3 * np.cos(turn))], [])
        row = judge(scene, path(TIME * 20 / 9, TIME * 5 / 9))  # ends at (20, 5), 1 m from the way back
        assert row["progress"] == pytest.approx(20 / 89, abs=0.005)

    def test_displacement_is_from_the_human_at_the_same_frame(self):
        expect(judge(OPEN_FIELD, mover(speed=9)), mean_displacement=4.55, final_displacement=9)
        expect(judge(OPEN_FIELD), mean_displacement=0, final_displacement=0)
        short_log = scene_of([mover(speed=10, valid=slice(41)), mover(y=50)], [])
        expect(judge(short_log, mover(y=3, speed=10)), mean_displacement=3, final_displacement=3)

    def test_the_human_plays_by_the_same_ending(self):
        rollouts = rollouts_of(OPEN_FIELD, {0: mover(speed=10, valid=slice(31))})
        (cut_short,) = judged(rollouts, last_step=30)
        expect(cut_short, progress=1, human_goal_reached=False, human_fails=True)
        (too_fast,) = judged(rollouts, goal_speeds=(0, 5))
        expect(too_fast, human_goal_reached=False)
        (wide,) = judged(rollouts, goal_radius=10.5)
        expect(wide, human_arrival_time=8.0)


def circle(speed, yaw_rate):
    return path(speed / yaw_rate * np.sin(yaw_rate * TIME), speed / yaw_rate * (1 - np.cos(yaw_rate * TIME)))


def with_acceleration(acceleration):
    body = mover(y=10)
    body["vx"] = 50 + np.cumsum(acceleration) * 0.1
    return body


def weaving(amplitude):
    return path(TIME, heading=amplitude * np.sin(4 * TIME))


@pytest.mark.usefixtures("backend")
class TestComfort:
    @pytest.mark.parametrize(
        ("bound", "gentle", "harsh"),
        [
            ("max_acceleration", path(2.3 * TIME**2 / 2, heading=0), path(2.5 * TIME**2 / 2, heading=0)),
            ("max_braking", path(50 * TIME - 4.0 * TIME**2 / 2, 9), path(50 * TIME - 4.1 * TIME**2 / 2, 9)),
            ("max_lateral_acceleration", circle(10, 0.48), circle(10, 0.5)),
            ("max_yaw_rate", circle(2, 0.9), circle(2, 1.0)),
            ("max_yaw_acceleration", weaving(0.1), weaving(0.15)),
            (
                "max_longitudinal_jerk",
                with_acceleration(np.clip(3 * (TIME - 4), -4, 2.3)),
                with_acceleration(np.clip(6 * (TIME - 4), -4, 2.3)),
            ),
        ],
        ids=lambda value: value if isinstance(value, str) else "",
    )
    def test_each_bound_both_ways(self, bound, gentle, harsh):
        expect(judge(OPEN_FIELD, gentle), comfortable=True, comfort_share=1, comfort_failure=None)
        expect(judge(OPEN_FIELD, harsh), comfortable=False, comfort_failure=bound, human_comfortable=True)
        expect(judge(OPEN_FIELD, harsh, **{bound: 20}), comfortable=True)

    def test_jerk_is_that_of_the_size_of_the_acceleration(self):
        ramp = with_acceleration(0.25 * TIME)
        expect(judge(OPEN_FIELD, ramp, max_jerk=0.27), comfortable=True)
        expect(judge(OPEN_FIELD, ramp, max_jerk=0.23), comfort_failure="max_jerk")

    def test_the_share_counts_frames(self):
        ramp = with_acceleration(0.5 * TIME)  # above 2.4 from about frame 48 of 91
        assert judge(OPEN_FIELD, ramp)["comfort_share"] == pytest.approx(48 / 91, abs=1.1 / 91)

    def test_nothing_is_differentiated_across_a_gap(self):
        ego = mover(speed=5, valid=np.r_[:30, 40:42, 50:91])
        ego["vx"][40:] = 9
        expect(judge(OPEN_FIELD, ego), comfortable=True, comfort_share=1)

    def test_a_very_short_track_has_no_verdict(self):
        expect(judge(OPEN_FIELD, mover(valid=slice(4))), comfortable=None, comfort_share=None)


@pytest.mark.parametrize(("window", "degree", "derivative"), [(8, 2, 0), (15, 2, 1), (5, 2, 1), (5, 3, 2)])
def test_the_filter_is_scipys(window, degree, derivative):
    runs = [np.random.default_rng(size).normal(size=size) for size in (91, 5, 6, 7, 8, 9, 14, 15, 16, 30)]
    found = savitzky_golay(
        np.concatenate(runs), Spans(np.array([len(run) for run in runs])), window, degree, derivative
    )
    expected = [savgol_filter(run, min(window, len(run)), degree, derivative, delta=0.1) for run in runs]
    np.testing.assert_allclose(found, np.concatenate(expected), atol=1e-9)


PERFECT = {"at_fault_collision": False, "offroad": False, "driving_direction": 1.0, "making_progress": True}
PERFECT |= {"progress": 1.0, "ttc_ok": True, "comfortable": True}


@pytest.mark.parametrize(
    ("own", "human", "score"),
    [
        ({}, {}, 1),
        ({"comfortable": False}, {}, 10 / 12),
        ({"ttc_ok": False, "progress": 0.4, "driving_direction": 0.5}, {}, 0.5 * 4 / 12),
        ({"offroad": True}, {}, 0),
        ({"making_progress": False}, {}, 0),
        ({"offroad": None, "comfortable": None, "driving_direction": None}, {}, 1),
        ({"offroad": True, "ttc_ok": False}, {"offroad": True, "ttc_ok": False}, 1),
        ({"driving_direction": 0.5}, {"driving_direction": 0.5}, 0.5),
        ({"driving_direction": 0.5}, {"driving_direction": 0.0}, 1),
        ({"at_fault_collision": True}, {"at_fault_collision": True}, 0),
    ],
)
def test_the_score_forgives_what_the_human_fails_except_a_collision(own, human, score):
    row = PERFECT | own | {f"human_{name}": value for name, value in (PERFECT | human).items()}
    assert driving_score({name: [value] for name, value in row.items()}) == pytest.approx([score])


def test_returns_by_hand():
    rollouts = rollouts_of(OPEN_FIELD, {0: mover(valid=slice(10, 14))}, {0: mover(valid=[10, 11, 13])})
    rollouts.steps["reward"] = [0, 1, -2, 4, 0, 1, 4]
    rollouts.steps["value"][:3] = [2, 0, 2]  # the realised returns are 1, 0 and 4
    rollouts.steps["contact"][:4] = [COLLISION, COLLISION, 0, OFFROAD]
    whole, with_gap = rows_from(returns(rollouts, Thresholds(gamma=0.5)))
    expect(
        whole, steps=3, episode_return=3, discounted_return=1, safety_cost=2, value_error=1, value_bias=-1 / 3
    )
    expect(with_gap, steps=3, episode_return=5, discounted_return=2, safety_cost=0, value_error=None)
    expect(rows_from(returns(rollouts, Thresholds(gamma=1)))[0], discounted_return=3)
