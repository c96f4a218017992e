"""The planner as a function: which jobs a study needs, and how they are cut."""

from collections import Counter

import pandas as pd
import pytest

from pipeline.project import Project, one_class
from roadtest.pipeline.plan import RULES
from roadtest.pipeline.planner import plan_jobs
from roadtest.pipeline.settings import load_settings
from roadtest.pipeline.study import Behaviour, Candidate, Source, Study
from roadtest.results.policies import PolicyInfo
from roadtest.results.store import Store
from roadtest.scenes.listing import Listed


def from_nothing(scenes, checkpoints, cores, suffix="pt", **settings):
    """The jobs for two classes that share a third of their scenes. No file is needed."""
    sources = tuple(Source.of(Listed(f"s{k}", "s.json"), str(k), "") for k in range(scenes))
    classes = Behaviour("a", sources[: 2 * scenes // 3]), Behaviour("b", sources[scenes // 3 :])
    policies = [
        PolicyInfo(policy=f"run/{k}", kind="checkpoint", run="run", path=f"{k}.{suffix}", sha256=str(k))
        for k in range(checkpoints)
    ]
    study = Study(load_settings(settings), classes, tuple(Candidate(info, {}, {}) for info in policies))
    return plan_jobs(study, Store(study.layout), cores)


@pytest.mark.parametrize(("scenes", "checkpoints", "cores"), [(3, 1, 2), (216, 12, 2), (5000, 20, 16)])
def test_each_scene_is_read_once_and_driven_once_by_each_policy(scenes, checkpoints, cores):
    jobs = from_nothing(scenes, checkpoints, cores, eval={"shard_size": 700})
    read = Counter(scene for job in jobs if job.rule == "convert" for scene in job.scenes)
    driven = Counter((driver, scene) for job in jobs for driver in job.drivers for scene in job.scenes)
    assert (len(read), len(driven)) == (scenes, scenes * checkpoints)
    assert {*read.values(), *driven.values()} == {1}
    assert max(len(job.scenes) for job in jobs) <= 700

    earlier = {}
    for job in jobs:
        at_hand = {scene for folder in job.inputs for scene in earlier[folder].scenes}
        assert job.rule != "evaluate" or at_hand >= set(job.scenes)
        assert earlier.setdefault(job.folder, job) is job and job.rule in RULES


def test_jobs_are_fat_but_enough_for_the_cores_and_the_newest_checkpoint_is_first():
    def drives(*arguments, **options):
        return [job for job in from_nothing(*arguments, **options) if job.rule == "evaluate"]

    assert len(drives(30, 12, cores=16)) == 1
    assert len(drives(2000, 32, cores=16)) >= 16
    assert drives(2000, 32, cores=16)[0].drivers[0].policy == "run/31"
    assert [len(job.drivers) for job in drives(30, 3, cores=1, suffix="pt2")] == [1, 1, 1]


def test_a_scene_in_two_classes_and_a_checkpoint_under_two_names_are_driven_once(tmp_path):
    project = one_class(tmp_path, scenes=1)
    project.scene("data/b/a0.json")
    project.set(classes=[{"name": name, "scenes": f"data/{name}"} for name in "ab"])
    project.write("experiments/copy/model_1.pt", project.checkpoint(100).read_bytes())
    run = project.run()
    assert run.count("convert") == 1 and list(run.count("evaluate").values()) == [1, 1]
    assert len(project.episodes()) == 6


def test_classify_with_max_scenes_drives_only_what_is_kept(tmp_path):
    project = Project(tmp_path, classify="data", max_scenes=1)
    for seed in range(6):
        project.scene(f"data/s{seed}.json", seed=seed)
    labels = [job.label for job in project.run().jobs]
    assert "Driving log_replay in 6 scenes, where max_scenes keeps them" in labels
    (stored,) = project.results.glob(".work/jobs/evaluate/*/*.rollouts")
    assert pd.read_parquet(stored).scene.nunique() == project.episodes().scene.nunique() < 6
    assert project.run().jobs == []


@pytest.mark.parametrize("protocol", ["pufferdrive", "pufferdrive-release"])
def test_a_threshold_rescores_under_pufferdrives_protocols_too(tmp_path, protocol):
    project, fresh = (one_class(tmp_path / name, protocol=protocol) for name in ("project", "fresh"))
    project.checkpoint(100)
    project.run()
    fresh.checkpoint(100)
    for alike in (project, fresh):
        alike.set(metrics={"gamma": 0.5})
    assert project.run().rules == ["score", "write_tables"]
    fresh.run()
    pd.testing.assert_frame_equal(project.episodes(), fresh.episodes(), check_exact=True)


@pytest.mark.parametrize(
    ("forced", "rerun"),
    [
        ("convert", ["convert", "evaluate", "manifest", "write_tables"]),
        ("load", ["evaluate", "write_tables"]),
        ("evaluate", ["evaluate", "write_tables"]),
        ("score", ["score", "write_tables"]),
        ("summarise", ["write_tables"]),
        ("manifest", ["manifest"]),
    ],
)
def test_a_forced_rule_is_rerun_with_what_follows(finished, forced, rerun):
    assert finished.run(dry=True, forced=[forced]).rules == rerun
