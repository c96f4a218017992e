"""`classify_into`, `extra_classes`, `extra_metrics`, and new classes in `class_overrides`."""

import json

import numpy as np
import pytest
from PIL import Image

from pipeline.project import Project
from roadtest import Results
from roadtest.errors import SettingsError
from roadtest.hashing import FileHashes
from roadtest.pipeline.discovery.user_code import code_hashes
from roadtest.pipeline.settings import load_settings
from roadtest.report.export import export
from roadtest.results.reader import Reader

CODE = """
import numpy as np

from roadtest import Decision

FAST = 8


def slow_start(scene):
    car = scene.objects[scene.sdc]
    return np.hypot(car.vx[0], car.vy[0]) < 5


def top_speed(scene, track):
    return track.speed.max()


def was_fast(scene, track):
    return track.speed.max() > FAST


class Accelerate:
    def act(self, observations, state):
        return Decision(actions=np.full(len(observations), 6 * 13 + 6))
"""
METRICS = {
    "top_speed": {"function": "my.py:top_speed", "better": "lower"},
    "was_fast": {"function": "my.py:was_fast"},
}
SEEDS = range(8)  # the crossroads at which the human turns, and the last three, at which it waits
WAITING = {"s5", "s6", "s7"}


@pytest.fixture
def project(tmp_path):
    project = Project(
        tmp_path,
        classify="data",
        checkpoints=[],
        policies=[{"name": "mine", "class": "my.py:Accelerate"}],
        extra_classes={"slow_start": "my.py:slow_start"},
        extra_metrics=METRICS,
    )
    project.write("my.py", CODE)
    for seed in SEEDS:
        project.scene(f"data/s{seed}.json", "traffic_light", seed)
    return project


def members(project):
    return project.table("scenes").groupby("behaviour").scene.agg(set).to_dict()


def test_they_appear_wherever_built_in_ones_do(project):
    project.set(compare={"metrics": ["top_speed"], "reference": "log_replay"}, track={"tensorboard": True})
    project.set(classify_into=["left_turn"])
    output = project.run("all").output
    assert members(project)["slow_start"] == WAITING
    assert "slow_start" in output and "was_fast" in output

    rows = project.episodes()
    assert np.allclose(rows.top_speed, rows.peak_speed)
    assert np.allclose(rows.human_top_speed, rows.human_peak_speed)
    assert rows.was_fast.dtype == bool and rows.was_fast.equals(rows.top_speed > 8)
    assert not [name for name in rows if name.startswith(".")]
    summary = project.table("summary").set_index(["policy", "behaviour", "metric"])
    assert summary.loc["log_replay", "slow_start", "was_fast"].ci_high > 0.5  # a rate's interval, at 0 of 3

    report = (project.results / "report/index.html").read_text()
    assert '"name":"was_fast","kind":"rate"' in report and '"slow_start"' in report
    assert Image.open(project.results / "plots/classes/slow_start.png").height > 1000  # a third row of panels
    events = b"".join(path.read_bytes() for path in project.results.glob("tensorboard/**/events*"))
    assert b"driving_behaviours/slow_start/top_speed" in events

    (project.folder / "my.py").unlink()
    gated = Results(project.results).compare("log_replay", "mine")
    assert gated.attrs["regressed"] and set(gated.metric) == {"top_speed"}
    export(Reader(project.results), project.folder / "paper", formats=["md", "svg"])
    table = (project.folder / "paper/top_speed.md").read_text()
    assert "lower is better" in table and "Slow start" in table


def test_an_edit_sorts_or_scores_again_and_drives_nothing_though_the_policy_shares_the_file(project):
    project.set(render={"maps": 1, "width": 320, "height": 240}, classify_into=[])
    project.run("tables", "videos")
    project.write("my.py", CODE.replace("FAST = 8", "FAST = 1"))
    drawn = {path: path.stat().st_mtime_ns for path in project.results.rglob("*.mp4")}
    assert project.run("tables", "videos").rules == ["render", "score", "write_tables"]
    assert drawn and all(path.stat().st_mtime_ns == then for path, then in drawn.items())
    assert project.episodes().was_fast.all()

    project.write("my.py", CODE.replace("FAST = 8", "FAST = 1").replace("< 5", "> 5"))
    assert project.run().rules == ["classify", "manifest", "write_tables"]
    assert members(project)["other"] == WAITING

    project.set(extra_metrics={"top_speed": {"function": "my.py:top_speed", "better": "higher"}})
    assert project.run().rules == ["write_tables"]

    project.write("my.py", CODE.replace("6 * 13 + 6", "FAST"))
    project.run()
    project.write("my.py", CODE.replace("6 * 13 + 6", "FAST").replace("FAST = 8", "FAST = 9"))
    assert project.run().count("evaluate") == {"mine": len(SEEDS)}


def test_one_that_fails_is_named_with_its_scene_and_costs_nothing_else(project):
    slips = {
        "s1": ("1 / 0", "raised ZeroDivisionError in my.py, line"),
        "s2": ("raise SystemExit(3)", "raised SystemExit"),
        "s3": ("scene.objects.x.fill(0)", "raised ValueError"),
        "s4": ("return [1, 2]", "returned a list"),
        "s6": ("return float('inf')", "returned infinity"),
    }
    lines = "".join(f"    if scene.name == {name!r}: {slip}\n" for name, (slip, _) in slips.items())
    code = CODE.replace("(scene):\n", f"(scene):\n{lines}")
    project.write("my.py", code.replace("top_speed(scene, track):\n", f"top_speed(scene, track):\n{lines}"))
    output = project.run().output
    assert "extra_classes.slow_start failed in 5 scenes. In s1 it raised ZeroDivisionError" in output
    assert "extra_metrics.top_speed failed in 5 scenes. In s1, driven by log_replay, it raised" in output
    notes, rows = dict(project.table("scenes")[["scene", "notes"]].dropna().values), project.episodes()
    assert {scene for scene, note in notes.items() if "extra_" in note} == slips.keys()
    for scene, (_, fault) in slips.items():
        assert f"slow_start {fault}" in notes[scene] and f"top_speed {fault}" in notes[scene]
    assert members(project)["slow_start"] == {"s5", "s7"} and "s6" in members(project)["traffic_light"]
    assert rows.top_speed.isna().equals(rows.scene.isin(slips))
    assert rows[["success", "was_fast"]].notna().all(axis=None) and project.table("excluded").empty


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (None, "extra_classes.slow_start: my.py cannot be read: No such file"),
        ("def slow_start(:", "my.py cannot be read: invalid syntax"),
        ("import absent_module", "loading my.py raised ModuleNotFoundError in my.py, line 1"),
        (CODE.replace("def top_speed", "def topspeed"), "has no function top_speed. Did you mean topspeed?"),
    ],
    ids=["missing", "syntax", "import", "name"],
)
def test_a_file_that_does_not_load_stops_the_run(project, code, cause):
    path = project.write("my.py", code or "")
    if code is None:
        path.unlink()
    assert cause in project.attempt().refusal


def test_a_metric_serves_folders_of_classes_and_pufferdrives_protocol_in_self_play(project):
    project.write(
        "my.py", CODE + "def rows(scene, track):\n    return len(track) if track.agent[0] else None\n"
    )
    project.set(classify=None, extra_classes=None, classes=[{"name": "a", "scenes": "data"}], max_scenes=2)
    project.set(protocol="pufferdrive", env={"control_mode": "control_vehicles"}, eval={"episodes": 2})
    project.set(extra_metrics={"rows": {"function": "my.py:rows"}})
    project.run()
    rows = project.episodes().query("policy == 'mine'").set_index(["scene", "episode", "agent"])
    tracks = [Results(project.results).track("mine", scene) for scene in rows.index.unique("scene")]
    counts = {key: len(own) for track in tracks for key, own in track.groupby(["scene", "episode", "agent"])}
    assert rows.rows.dropna().to_dict() == {key: count for key, count in counts.items() if key[2]}


def test_classify_into_picks_classes_without_sorting_again_and_overrides_add_new_ones(project):
    project.run()
    project.write("mine.csv", "scene,class\ns0,Road works\ns1,slow start\ns2,stopping\n")
    project.set(classify_into=["left_turn"], class_overrides="mine.csv")
    assert project.run().rules == ["manifest", "write_tables"]
    assert members(project) == {
        "left_turn": {"s3", "s4"},
        "slow_start": {"s1", *WAITING},
        "Road works": {"s0"},
        "stopping": {"s2"},
    }
    evidence = project.table("scenes").set_index("scene").evidence
    assert json.loads(evidence["s5"]) == {"function": "my.py:slow_start"}


def test_a_scene_in_several_classes_is_drawn_once(project):
    project.set(render={"maps": "all", "width": 320, "height": 240}, max_scenes=1)
    project.run("tables", "videos")
    videos = [project.results / "videos" / name for name in project.videos()]
    assert len(videos) == len(project.table("scenes")) > len({path.name for path in videos})
    assert len({path.stat().st_ino for path in videos}) == len({path.name for path in videos})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"classify_into": ["left_trun"]}, "no class left_trun. Did you mean left_turn"),
        ({"classify_into": ["left_turn"], "classify": None}, "apply only with classify"),
        ({"extra_classes": {"cut_in": "my.py:f"}}, "cut_in is a name of roadtest's"),
        ({"extra_classes": {"mine": "my.py"}}, "extra_classes"),
        ({"extra_metrics": {"success": {"function": "my.py:f"}}}, "success is a name of roadtest's"),
        ({"extra_metrics": {"../up": {"function": "my.py:f"}}}, "must start with a letter"),
        ({"extra_metrics": {"a": {"function": "my.py:f", "better": "low"}}}, "Did you mean lower"),
        ({"extra_metrics": METRICS, "compare": {"metrics": ["topspeed"]}}, "Did you mean top_speed"),
        ({"extra_metrics": METRICS, "compare": {"metrics": ["was_fast"]}}, "no better and worse end"),
    ],
)
def test_a_faulty_setting_is_refused(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        load_settings({"classify": "data"} | settings)


def test_groups_of_seeds_are_summed_up_and_gated_on_an_extra_metric(project):
    project.set(checkpoints=None, policies=[], groups={"a": ["a*"], "b": ["b*"]})
    project.set(compare={"metrics": ["top_speed"]})
    for seed, run in enumerate(["a1", "a2", "b1", "b2"]):
        project.checkpoint(1, run, seed)
    project.run()
    assert {"top_speed", "was_fast"} <= set(project.table("groups").metric)
    assert set(project.table("best").metric) == {"top_speed"}
    assert Results(project.results).compare("a", "b").set_index("behaviour").difference["all"] != 0


@pytest.mark.parametrize(
    ("rest", "counts"),
    [
        ("def target(): return 0", False),
        ("def target(): return middle()\ndef middle(): return helper()", True),
        ("TABLE = [helper]\ndef target(): return TABLE[0]()", True),
        ("def target(): return globals()['hel' + 'per']()", True),
        ("import neighbour\ndef target(): return neighbour.call()", True),
    ],
)
def test_an_edit_counts_only_where_the_function_could_meet_it(tmp_path, rest, counts):
    (tmp_path / "neighbour.py").write_text("def call():\n    import my\n    return my.helper()")
    digests = set()
    for value in 1, 2:
        (tmp_path / "my.py").write_text(f"def helper(): return {value}\n{rest}")
        digests.add(code_hashes(f"{tmp_path}/my.py:target", (), FileHashes(tmp_path / "hashes")))
    assert len(digests) == 1 + counts
