"""How a scene, a comparison and `Results` show themselves."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt

from analysis.made_up import checkpoint, episodes, make_results, passing
from builders import line, mover, scene_of, signalled
from roadtest import Results, RoadtestError
from roadtest.kernels.maps import PEDESTRIAN
from roadtest.scenes.signals import Light

ODD = "<script>$x^$"
CLASSES = [ODD, *"abcdefghijklmno"]


@pytest.fixture
def scene():
    yield scene_of([mover(speed=10), mover(20, 5, 2), mover(9, 9, kind=PEDESTRIAN, valid=slice(50, None))])
    plt.close("all")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    policies = {
        checkpoint(step, latest=step == 2): [episodes(name, success=passing(good, 20)) for name in CLASSES]
        for step, good in ((1, 20), (2, 2))
    }
    make_results(folder, policies, CLASSES)
    return Results(folder)


def track(y, **columns):
    steps = np.arange(10)
    return pd.DataFrame({"step": steps, "x": steps * 2.0, "y": y, "heading": 0.0} | columns)


def legend(ax):
    return [text.get_text().strip() for text in ax.get_legend().get_texts()]


def test_a_scene_is_one_line(scene):
    assert repr(scene) == "<Scene scene: 9.0 s, 2 vehicles, 1 pedestrian, 3 roads>"
    assert repr(scene.objects[2]) == "<Objects: 1 pedestrian over 91 frames>"


def test_a_comparison_shows_its_verdict_and_stays_a_data_frame(results):
    change = results.compare("previous", "latest")
    lines = repr(change).splitlines()
    assert lines[0] == "run/model_000001 -> run/model_000002: regressed" and len(lines) == 13
    assert lines[2].split() == ["all", "success", "320", "1.0", "0.1", "-0.9", "worse"]
    assert len(change) == 17 and type(change.query("n == 20")) is pd.DataFrame
    del change["verdict"]
    assert repr(change) == repr(pd.DataFrame(change))


def test_names_stay_text_in_html(results):
    for shown in results, results.compare("1", "2"):
        assert "&lt;script&gt;" in shown._repr_html_() and "<script>" not in shown._repr_html_()


def test_each_episode_is_a_line_and_each_policy_has_one_label(scene):
    twice = pd.concat([track(1.0, policy=ODD, episode=0), track(2.0, policy=ODD, episode=1)])
    ax = scene.plot([twice, track(-80.0)[::-1]])
    assert legend(ax) == ["human", "goal", ODD, "track 2"]
    assert [set(drawn.get_ydata()) for drawn in ax.lines[2:]] == [{1}, {2}, {-80}]
    assert ax.lines[-1].get_xdata()[-1] == 18
    assert ax.get_ylim()[0] < -80 and 90 < ax.get_xlim()[1] < 150
    ax.figure.canvas.draw()


def test_it_draws_on_the_given_axes_under_the_given_labels(scene):
    ax, figures = plt.figure().add_subplot(), plt.get_fignums()
    respawned = track(1.0, policy="other", ghost=np.arange(10) > 5)
    assert scene.plot({"_mine": respawned}, ax=ax) is ax and plt.get_fignums() == figures
    assert legend(ax)[2:] == ["_mine"] and len(ax.lines[2].get_xdata()) == 6


@pytest.mark.parametrize(("frame", "centres"), [(0, [(20, 5), (0, 0)]), (60, [(32, 5), (9, 9), (60, 0)])])
def test_road_users_are_where_the_log_has_them_at_that_frame(scene, frame, centres):
    lit = signalled(scene, (line((30, 0), (40, 0)), np.full(91, Light.STOP)))
    boxes = [path for drawn in lit.plot(frame=frame).collections[-2:] for path in drawn.get_paths()]
    np.testing.assert_allclose(
        [box.get_extents().get_points().mean(axis=0) for box in boxes], centres, atol=1e-4
    )


def test_a_scene_with_no_ego_shows_all_its_roads(scene):
    assert scene_of([], sdc=-1).plot().get_xlim()[1] > 300


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"tracks": track(0.0, scene="another")}, "of the scene another"),
        ({"tracks": "latest"}, "A track is a DataFrame"),
        ({"frame": 91}, "frames 0 to 90"),
    ],
)
def test_what_cannot_be_drawn_is_refused(scene, arguments, words):
    with pytest.raises(RoadtestError, match=words):
        scene.plot(**arguments)


def test_a_scene_does_not_import_the_plotting_libraries():
    code = (
        "import sys; from roadtest import Scene; sys.exit(bool({'matplotlib', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
