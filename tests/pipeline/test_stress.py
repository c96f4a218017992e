"""`stress` as jobs and as a command, and what is made of its finds."""

import imageio_ffmpeg
import pandas as pd
import pytest

from builders import map_of, mover, scene_of
from pipeline.project import Project
from roadtest import evaluate
from stress.situations import WIDE, crossing, following, near_kerb

POLICY = "constant_velocity"
SCENES = {
    "a/following": following(),
    "a/crossing": crossing(),
    "b/crossing": crossing(),
    "b/empty": scene_of([mover(speed=10)], WIDE),
    "b/failed": scene_of([mover(speed=10), mover(x=40)], WIDE),
}


@pytest.fixture
def project(tmp_path):
    classes = [{"name": name, "scenes": f"data/{name}"} for name in "ab"]
    project = Project(tmp_path, classes=classes, checkpoints=[], baselines=[POLICY, "idm"])
    for name, scene in SCENES.items():
        project.write(f"data/{name}.bin", map_of(scene))
    return project


def test_each_passed_scene_is_searched_once_and_its_row_stays(project):
    project.run()
    plain = project.episodes()
    assert project.table("stress").empty

    project.set(stress={"policies": [POLICY]})
    assert project.run("verdict").count("stress") == 0
    run = project.run()
    assert (run.count("stress"), run.count("evaluate")) == (4, {})
    assert f"{POLICY} was stressed in 3 scenes that it passes. An avoidable change breaks 2" in run.output
    rows = project.table("stress").set_index("scene")
    assert rows.failure_cause.dropna().to_dict() == {
        "crossing": "hit_crossing_traffic",
        "following": "ran_into_leader",
    }
    assert rows.loc["empty", ["margin", "change"]].isna().all()
    assert rows.change["crossing"].startswith(f"vehicle 1 is {3 * rows.margin['crossing']:g} s earlier")
    pd.testing.assert_frame_equal(project.episodes(), plain)
    assert not project.run().jobs

    project.write("data/b/later.bin", map_of(crossing(late=2.6)))
    (project.folder / "data/a/following.bin").unlink()
    assert project.run().count("stress") == 1
    project.set(stress={"policies": None})
    assert project.run().count("stress") == 0
    assert project.roadtest("clean").status == 0
    project.run(forced=["write_tables"])
    assert project.table("stress").scene.tolist() == ["crossing", "empty", "later"]

    project.set(metrics={"stopped_speed": 0.2})
    project.run()
    assert project.table("stress").empty


def test_an_interrupted_search_goes_on_where_it_stopped(project, tmp_path_factory):
    project.set(stress={"policies": POLICY, "budget": 10_000})  # so that the planner makes several jobs
    whole = project.copy(tmp_path_factory.mktemp("whole") / "project")
    whole.run()
    searches = []

    def stop_at_second(job):
        searches.extend([job] * (job.rule == "stress"))
        if len(searches) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        project.attempt(before_job=stop_at_second)
    assert project.run().count("stress") == 4 - len(searches[0].scenes)
    pd.testing.assert_frame_equal(project.table("stress"), whole.table("stress"))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"protocol": "pufferdrive"}, "knows nothing of fault"),
        ({"env": {"control_mode": "control_vehicles"}}, "drives the recording car alone"),
        ({"stress": {"policies": ["constant_velocty"]}}, "Did you mean constant_velocity?"),
    ],
)
def test_what_cannot_be_searched_is_said_and_does_not_stop_the_rest(project, settings, cause):
    project.set(**{"stress": {"policies": [POLICY]}} | settings)
    run = project.run()
    assert cause in run.output
    assert run.count("stress") == 0


def test_the_command_compares_margins_and_its_finds_can_be_filmed_and_trained_on(project):
    project.run()
    assert "has not been stressed" in project.roadtest("subset", "hard", "--stress", POLICY).refusal
    (project.folder / "roadtest.yaml").unlink()  # it takes the settings of the results, and not the demo's

    run = project.roadtest("stress", POLICY, "--against", "idm")
    assert run.status == 0, run.output
    assert "An avoidable change breaks 2" in run.output
    assert f"{POLICY} against idm: not told apart" in run.output
    assert set(project.table("stress").policy) == {POLICY, "idm"}

    assert project.roadtest("subset", "hard", "--stress", POLICY).status == 0
    again = evaluate(project.folder / "hard", POLICY)
    assert again.set_index("scene").at_fault_collision.to_dict() == {"crossing": True, "following": True}
    assert evaluate(project.folder / "hard", "careful").success.all()
    assert project.roadtest("subset", "hard", "--stress", POLICY, "--cause", "ran_into_leader").status == 0
    assert evaluate(project.folder / "hard", POLICY).scene.tolist() == ["following"]

    small = ("--policy", POLICY, "--stress", "--width", 320, "--height", 240)
    assert project.roadtest("render", "crossing", *small).status == 0
    assert imageio_ffmpeg.count_frames_and_secs(project.folder / "crossing.mp4")[0] > 50
    assert "has found no change" in project.roadtest("render", "empty", *small).refusal


def test_a_copy_of_a_scene_counts_once(project):
    project.write("data/b/copy.bin", map_of(crossing()))
    project.set(stress={"policies": [POLICY]})
    assert "stressed in 3 scenes that it passes. An avoidable change breaks 2" in project.run().output


PICKY = """
import numpy as np
from roadtest import Decision

class Picky:
    def act(self, observations, state):
        if (observations[:, 1] != 0).any():  # only a shifted start puts the goal to one side
            raise ValueError("off centre")
        return Decision(actions=np.full(len(observations), 45))
"""


def test_the_command_draws_no_conclusion_if_the_policy_raises_in_the_search(project):
    project.write("picky.py", PICKY)
    project.write("data/b/kerb.bin", map_of(near_kerb()))
    project.set(policies=[{"name": "picky", "class": "picky.py:Picky"}])
    finished = project.roadtest("stress", "picky")
    assert "picky cannot be stressed" in finished.refusal and "off centre" in finished.refusal
    assert "nothing to break" not in finished.output
