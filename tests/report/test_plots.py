import matplotlib
import numpy as np
import pytest
from PIL import Image

from analysis.made_up import baseline, checkpoint, episodes, make_results, passing, row
from roadtest.files import file_name
from roadtest.report import plots
from roadtest.report.curves import Curves, figure, percent
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader


def scored(good, behaviour="a"):
    return [episodes(behaviour, success=passing(good, 20))]


def drawn(results, metric="success"):
    """The axes of one panel, and the legend's names."""
    with figure((4, 3)) as page:
        curves, axes = Curves(Reader(results), [metric]), page.add_subplot()
        curves.draw(axes, "a", metric)
        page.draw_without_rendering()
    return axes, [name for name, _ in curves.entries()]


@pytest.fixture
def pages(monkeypatch):
    """The texts of each figure that is saved, by its file's stem."""
    texts, save = {}, plots.save

    def keep(page, path):
        save(page, path)
        texts[path.stem] = [text.get_text() for text in page.findobj(matplotlib.text.Text)]

    monkeypatch.setattr(plots, "save", keep)
    return texts


def test_a_curve_has_the_figures_of_the_summary_with_the_human_beside_it(tmp_path):
    run = {checkpoint(step): scored(good) for step, good in ((1000, 15), (20, 2), (300, 9))}
    make_results(tmp_path, run | {baseline("log_replay"): scored(19), baseline("idm"): scored(5)})
    axes, names = drawn(tmp_path)
    curve, human, idm = axes.lines
    assert names == ["run", "human", "idm"]
    assert curve.get_xydata().tolist() == [[20, 0.1], [300, 0.45], [1000, 0.75]]
    assert (human.get_ydata()[0], idm.get_ydata()[0]) == (0.95, 0.25)
    assert axes.get_xlabel() == "Checkpoint number"
    band = axes.collections[0].get_paths()[0].vertices
    middle = row(tmp_path, "summary", policy="run/model_000300", behaviour="a", metric="success")
    assert set(band[band[:, 0] == 300, 1]) == {middle["ci_low"], middle["ci_high"]}


@pytest.mark.parametrize(
    ("other", "axis", "x"), [(7, "Agent steps", [1e9, 2e9]), (None, "Checkpoint number", [1, 2])]
)
def test_agent_steps_are_the_axis_only_if_every_run_has_them(tmp_path, other, axis, x):
    run = {checkpoint(step, "a", agent_steps=step * 10**9): scored(step) for step in (1, 2)}
    make_results(tmp_path, run | {checkpoint(1, "b", agent_steps=other): scored(3)})
    axes, _ = drawn(tmp_path)
    assert (axes.get_xlabel(), axes.lines[0].get_xdata().tolist()) == (axis, x)
    assert axes.lines[0].get_color() != axes.lines[1].get_color()
    assert axes.lines[0].get_marker() != axes.lines[1].get_marker()


@pytest.mark.parametrize(("other", "note"), [([1.0, 2.0, None], "n = 2"), ([1.0, None, None], "n ≤ 2")])
def test_a_metric_that_some_scenes_lack_gives_its_own_count(tmp_path, other, note):
    times = {checkpoint(1): [None, 1.0, 3.0], checkpoint(2): other}
    make_results(tmp_path, {k: [episodes(success=passing(1, 3), min_ttc=own)] for k, own in times.items()})
    assert Curves(Reader(tmp_path), ["min_ttc"]).size_note("a", "min_ttc") == note


def test_a_group_is_its_seeds_and_their_mean(tmp_path):
    seeds = {checkpoint(k, f"s{s}", group="large"): scored(4 * k + 2 * s) for k in (1, 2) for s in (0, 1)}
    make_results(tmp_path, seeds)
    axes, names = drawn(tmp_path)
    assert names == ["large (2 seeds)"]
    found = np.array([line.get_ydata() for line in axes.lines])
    assert found == pytest.approx(np.array([[0.2, 0.4], [0.3, 0.5], [0.25, 0.45]]))


def test_with_no_curve_each_policy_is_a_point_with_its_value(tmp_path):
    published = PolicyInfo(policy="published", kind="checkpoint")
    make_results(tmp_path, {published: scored(12), baseline("log_replay"): scored(20)})
    axes, names = drawn(tmp_path)
    assert dict(zip(names, (text.get_text() for text in axes.texts), strict=True)) == {
        "human": "100%",
        "published": "60%",
    }
    assert [text.get_text() for text in drawn(tmp_path, "min_headway")[0].texts] == ["no scene has a value"]


@pytest.mark.filterwarnings("error")
def test_odd_names_stay_text_and_a_class_that_is_gone_loses_its_plot(tmp_path, pages):
    odd = "$\\frac{a$ 車/.."
    make_results(tmp_path, {checkpoint(k, "_$x^$"): scored(5 * k, odd) for k in (1, 2)}, [odd, "empty"])
    folder = tmp_path / "plots" / "classes"
    folder.mkdir(parents=True)
    (folder / "gone.png").touch()
    with matplotlib.rc_context({"text.usetex": True}):  # a user's matplotlibrc
        plots.write_plots(Reader(tmp_path))
    assert {path.stem for path in folder.iterdir()} == {file_name(odd), "empty", "all"}
    assert {"$\\frac{a$ \\u8eca/..", " _$x^$"} <= set(pages[file_name(odd)])
    assert "No scene was scored" in pages["empty"]
    assert {"_$x^$/model_000001", "25%", "11–47%", "50%", "–"} <= set(pages["overview"])
    with Image.open(tmp_path / "plots" / "overview.png") as picture:
        assert picture.format == "PNG"


def test_with_no_policy_the_plots_say_so(tmp_path, pages):
    make_results(tmp_path, {})
    plots.write_plots(Reader(tmp_path))
    assert "No policy was scored." in pages["overview"]


def test_the_overview_of_a_long_run_keeps_its_ends_its_best_and_the_baselines():
    run = [checkpoint(step) for step in range(100)]
    rows = plots.overview_rows([baseline("idm"), *run[::-1]], [run[37].policy])
    assert len(rows) == plots.MOST_ROWS
    assert {run[k].policy for k in (0, 37, 99)} < set(rows)
    assert rows == [*sorted(rows[:-1]), "idm"]


def test_only_all_is_100_percent_and_only_none_is_0():
    shares = (0, 0.0001, 0.5, 0.9999, 1, np.nan)
    assert [percent(share) for share in shares] == ["0%", "0.1%", "50%", "99.9%", "100%", "–"]
