"""comparisons.parquet, best.parquet, groups.parquet and the gate."""

import numpy as np
import pytest
from scipy import stats

from analysis.made_up import baseline, checkpoint, episodes, make_results, passing, row, rows
from roadtest.analysis.gate import gate
from roadtest.analysis.names import find_policy
from roadtest.analysis.scene_values import in_class, scene_values
from roadtest.errors import RoadtestError
from roadtest.pipeline.settings import load_settings
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader

OLD, NEW = checkpoint(1), checkpoint(2)


def successes(good, size=40, behaviour="a", **options):
    return episodes(behaviour, success=passing(good, size), **options)


def test_a_checkpoint_meets_the_one_before_it_in_its_run_and_variant_and_the_reference(tmp_path):
    infos = [checkpoint(10), checkpoint(9), checkpoint(1_000_000), checkpoint(5, "other"), baseline("idm")]
    infos += [checkpoint(9, variant="shy"), checkpoint(10, variant="shy")]
    make_results(tmp_path, {info: [successes(3)] for info in infos}, reference="other/5")
    found = rows(tmp_path, "comparisons", behaviour="all")
    assert [(one["old"], one["new"]) for one in found if one["against"] == "previous"] == [
        ("run/model_000009", "run/model_000010"),
        ("run/model_000010", "run/model_1000000"),
        ("run/model_000009@shy", "run/model_000010@shy"),
    ]
    assert [one["old"] for one in found if one["against"] == "reference"] == ["other/model_000005"] * 5


def test_broken_and_fixed_scenes_are_named_whichever_way_the_metric_points(tmp_path):
    before, after = np.arange(40) >= 3, np.arange(40) < 28
    policies = {
        info: [episodes(success=good, collided=~good, driving_score=good * score, min_ttc=good * 2.0)]
        for info, good, score in ((OLD, before, 0.9), (NEW, after, 0.8))
    }
    make_results(tmp_path, policies)
    for metric in ("success", "collided", "driving_score"):
        found = row(tmp_path, "comparisons", behaviour="a", metric=metric)
        assert (found["broken"], found["fixed"], found["verdict"]) == (12, 3, "worse")
        assert found["fixed_scenes"] == ["a_0000", "a_0001", "a_0002"]
        assert found["gated"] == (metric != "collided")
    found = row(tmp_path, "comparisons", behaviour="a", metric="success")
    assert [found["difference"], found["p_value"]] == pytest.approx([-9 / 40, 0.0352], abs=5e-5)
    assert row(tmp_path, "comparisons", behaviour="a", metric="min_ttc")["broken"] is None


@pytest.mark.parametrize(
    ("size", "old", "new", "verdict"),
    [
        (40, 40, 34, "worse"),
        (40, 34, 40, "better"),
        (40, 40, 35, "too few scenes to tell"),  # 5:0 happens one time in sixteen
        (40, 40, 40, "too few scenes to tell"),
        (200, 200, 200, "no change"),
        (2500, 2500, 2490, "no change"),  # certain, and well within the tolerance
        (2500, 2500, 2450, "too few scenes to tell"),  # just on the tolerance
        (2500, 2500, 2449, "worse"),
    ],
)
def test_verdicts_and_the_gate_agree(tmp_path, size, old, new, verdict):
    make_results(tmp_path, {OLD: [successes(old, size)], NEW: [successes(new, size)]})
    assert row(tmp_path, "comparisons", behaviour="all")["verdict"] == verdict
    assert gate(Reader(tmp_path), "1", "2").regressed == (verdict == "worse")


def test_the_gate_gives_the_tables_own_rows_and_corrects_over_its_family(tmp_path):
    random = np.random.default_rng(0)

    def shards(good):
        extra = {"driving_score": random.random(40), "progress": random.random(40)}
        return [successes(good, **extra), successes(40, behaviour="b", **extra)]

    make_results(tmp_path, {OLD: shards(40), NEW: shards(30)}, ["a", "b", "empty"])
    in_table = rows(tmp_path, "comparisons", gated=True)
    assert [
        one | {"against": "previous"} for one in gate(Reader(tmp_path), "1", "2").rows.to_pylist()
    ] == in_table
    assert row(tmp_path, "comparisons", behaviour="a", metric="success")["p_adjusted"] == pytest.approx(
        6 / 512
    )
    assert row(tmp_path, "comparisons", behaviour="empty", metric="success")["p_adjusted"] is None


def test_the_gate_takes_the_runs_settings_unless_told_otherwise(tmp_path):
    policies = {info: [successes(good, progress=np.ones(40))] for info, good in ((OLD, 40), (NEW, 30))}
    make_results(tmp_path, policies, tolerance=0.3)
    assert not gate(Reader(tmp_path), "1", "2").regressed
    assert gate(Reader(tmp_path), "1", "2", tolerance=0).regressed
    assert not gate(Reader(tmp_path), "1", "2", tolerance=0, metrics=["progress"]).regressed


def test_scenes_that_differ_are_counted_and_not_paired(tmp_path):
    before = [episodes(scenes=["same", "edited", "gone"], success=[True] * 3)]
    after = [
        episodes(scenes=["same"], success=[True]),
        episodes(scenes=["edited"], content="2", success=[False]),
    ]
    make_results(tmp_path, {OLD: before, NEW: after})
    found = row(tmp_path, "comparisons", behaviour="a")
    assert (found["n"], found["unpaired"], found["broken"]) == (1, 3, 0)
    assert gate(Reader(tmp_path), "1", "2").unpaired == 3


@pytest.mark.parametrize(
    ("new", "options", "message"),
    [
        ("run/model_00002", {}, "Did you mean run/model_000002"),
        ("3", {}, "no scene in common"),
        ("none_scored", {}, "no scene in common"),
        ("2", {"metrics": ["sucess"]}, "Did you mean success"),
        ("2", {"metrics": ["peak_speed"]}, "no better and worse"),
        ("2", {"metrics": ["driving_score"]}, "cannot be compared on driving_score"),
        ("2", {"tolerance": -1}, "tolerance"),
        ("2", {"tolerance": float("nan")}, "tolerance"),
    ],
)
def test_the_gate_refuses_what_it_cannot_judge(tmp_path, new, options, message):
    policies = {
        OLD: [successes(9)],
        NEW: [successes(9)],
        checkpoint(3): [successes(9, content="edited")],
    }
    make_results(tmp_path, policies | {baseline("none_scored"): []})
    with pytest.raises(RoadtestError, match=message):
        gate(Reader(tmp_path), "1", new, **options)


def test_a_mistyped_metric_is_refused_among_the_settings():
    with pytest.raises(RoadtestError, match=r"Setting compare: .*Did you mean offroad"):
        load_settings({"compare": {"metrics": ["off_road"]}})


def test_short_names():
    infos = [checkpoint(1), checkpoint(2, latest=True), checkpoint(2, "b"), checkpoint(3, "c", "shy")]
    infos.append(PolicyInfo(policy="x/weights", kind="checkpoint", run="x", path="in/x/weights.pt"))
    for name in ("1", "000001", "run/1", "model_000001"):
        assert find_policy(name, infos) == "run/model_000001"
    for name in ("weights", "weights.pt", "in/x/weights.pt"):
        assert find_policy(name, infos) == "x/weights"
    assert find_policy("latest", infos) == find_policy("run/latest", infos) == "run/model_000002"
    assert find_policy("3@shy", infos) == find_policy("c/model_000003", infos) == "c/model_000003@shy"
    with pytest.raises(RoadtestError, match="could be any of run/model_000002, b/model_000002"):
        find_policy("2", infos)


def test_a_pair_is_compared_again_only_if_its_scenes_or_the_settings_change(tmp_path):
    def cached():
        return {path: path.stat().st_ino for path in (tmp_path / ".work/summaries").glob("*.comparison")}

    policies = {OLD: [successes(40)], NEW: [successes(30)]}
    make_results(tmp_path, policies)
    first = cached()
    policies[checkpoint(3)] = [successes(20)]
    make_results(tmp_path, policies)
    assert first and first.items() < cached().items()

    policies[OLD] = [successes(20)]
    for tolerance, verdict in ((0.02, "better"), (0.9, "no change")):
        make_results(tmp_path, policies, tolerance=tolerance)
        assert row(tmp_path, "comparisons", new=NEW.policy, behaviour="a")["verdict"] == verdict
    assert len(cached()) == 2


def test_the_best_checkpoint_is_chosen_on_one_half_and_reported_on_the_other(tmp_path):
    held_out = in_class(scene_values(successes(0, 200)), "a")["held_out"].to_numpy()
    assert 80 < held_out.sum() < 120
    policies = {
        checkpoint(0): [successes(200, 200, content="edited")],
        checkpoint(1): [episodes(driving_score=np.where(held_out, 0.25, 0.75))],
        checkpoint(2): [episodes(driving_score=np.where(held_out, 1.0, 0.5))],
        checkpoint(3): [],
        checkpoint(1, "tied"): [successes(50, 200)],
        checkpoint(2, "tied"): [successes(50, 200)],
    }
    make_results(tmp_path, policies)
    found = row(tmp_path, "best", run="run")
    assert (found["metric"], found["candidates"], found["n"]) == ("driving_score", 2, held_out.sum())
    assert (found["choice_mean"], found["mean"]) == (0.75, 0.25)
    assert [one["policy"] for one in rows(tmp_path, "policies", best=True)] == [
        OLD.policy,
        "tied/model_000002",
    ]


def group(name, goods, steps=(1,)):
    return {
        checkpoint(step, f"{name}{seed}", group=name): [successes(good, 100)]
        for seed, good in enumerate(goods)
        for step in steps
    }


def test_a_group_has_a_mean_across_seeds_at_the_steps_that_all_its_runs_have(tmp_path):
    ahead = {checkpoint(3, "g0", group="g"): [successes(100, 100)]}
    make_results(tmp_path, group("g", [50, 60, 55], (1, 2)) | ahead | {OLD: [successes(1)]})
    found = rows(tmp_path, "groups", behaviour="all")
    assert [(one["checkpoint_step"], one["seeds"], one["n"]) for one in found] == [(1, 3, 100), (2, 3, 100)]
    of_seeds = np.array(stats.ttest_1samp([0.5, 0.6, 0.55], 0).confidence_interval())
    of_scenes = np.mean(
        [stats.binomtest(k, 100).proportion_ci(method="wilson") for k in (50, 60, 55)], axis=0
    )
    expected = 0.55 + np.hypot(of_seeds - 0.55, of_scenes - 0.55) * [-1, 1]
    assert [found[0][name] for name in ("mean", "ci_low", "ci_high")] == pytest.approx([0.55, *expected])


def test_a_change_between_groups_must_show_across_seeds_and_across_scenes(tmp_path):
    goods = {"good": [90, 91, 92], "bad": [60, 62, 61], "one_bad_seed": [90, 92, 10], "lone": [5]}
    goods |= {"steady": [90] * 3, "three_scenes_less": [87] * 3}
    policies = {info: shards for name in goods for info, shards in group(name, goods[name], (1, 2)).items()}
    make_results(tmp_path, policies | group("later", [1, 2], (7,)))
    result = gate(Reader(tmp_path), "good", "bad")
    assert (result.regressed, result.checkpoint_step, result.seeds) == (True, 2, (3, 3))
    assert result.rows["difference"].to_pylist() == pytest.approx([-0.3, -0.3])
    for old, new in [("bad", "good"), ("good", "one_bad_seed"), ("steady", "three_scenes_less")]:
        assert not gate(Reader(tmp_path), old, new).regressed
    for new, message in [
        ("lone", "has one run"),
        ("later", "no checkpoint step at which"),
        ("bad0/model_000001", "one is a group"),
        ("baad", "Did you mean bad"),
    ]:
        with pytest.raises(RoadtestError, match=message):
            gate(Reader(tmp_path), "good", new)
