"""After any sequence of changes, mishaps and runs, the results are those of a fresh run.

ROADTEST_HISTORIES=200 tries that many sequences.
"""

import os
import random

import pandas as pd
import pyarrow.parquet as pq
import pytest

from pipeline.moments import killed_at
from pipeline.project import KEY, two_classes
from roadtest.results.layout import TABLES, TRAJECTORIES, Layout

A, B = ({"name": name, "scenes": f"data/{name}"} for name in "ab")
SORTED = {"classes": None, "classify": "data/a"}
SETTINGS = [
    *({"classes": classes, "classify": None} for classes in ([A], [B, A], [A, B | {"episode_length": 40}])),
    {"classes": [A, B | {"score": False}, A | {"name": "twin"}], "classify": None},
    *(SORTED, SORTED | {"max_scenes": 1}),
    *({"max_scenes": most} for most in (None, 2)),
    *({"metrics": {"gamma": gamma}} for gamma in (0.5, 0.9, 0.99)),
    *({"eval": {"shard_size": size}} for size in (1, 2, 100)),
    *({"eval": {"actions": "sample", "episodes": count}} for count in (1, 2)),
    *({"eval": {"transitions": kept}} for kept in (True, False)),
    *({"baselines": names} for names in ([], ["log_replay"], ["constant_velocity", "log_replay"])),
    *({"protocol": "full", "traffic": traffic} for traffic in ("replay", "reactive")),
    {"protocol": "pufferdrive", "traffic": "replay"},
    *({"select": {"last": last}} for last in (None, 1)),
    *({"compare": {"tolerance": tolerance}} for tolerance in (0.02, 0.5)),
]


def change_a_scene(project, chance):
    """a0 and b0 stay, and only a1 and b1 break, so that any two scenes of a class leave one to drive."""
    name = chance.choice(["a/a1", "a/0 first", "a/both", "b/b1", "b/both"])
    path = project.scene(f"data/{name}.json", seed=chance.randrange(3))
    fates = [path.touch, path.touch, path.unlink, *[lambda: path.write_text("{")] * name.endswith("1")]
    chance.choice(fates)()


def change_a_checkpoint(project, chance):
    path = project.checkpoint(chance.choice([100, 200]), chance.choice(["run", "other"]), chance.randrange(3))
    chance.choice([path.touch, path.touch, path.unlink, lambda: os.truncate(path, 500)])()


def change_a_setting(project, chance):
    project.set(**chance.choice(SETTINGS))


def damage_a_file(project, chance):
    """Any but the history, which cannot be made again: a run says so if it is damaged."""
    spared = (Layout(project.results).history, *project.results.glob("logs/*/*"))
    paths = sorted(path for path in project.results.rglob("*") if path.is_file() and path not in spared)
    for path in chance.sample(paths, min(len(paths), chance.choice([1, 1, 8]))):
        content = path.read_bytes()
        path.unlink()
        if chance.random() < 0.7:
            path.write_bytes(chance.choice([content[: len(content) // 2], bytes(len(content))]))


def clean(project, chance):
    with killed_at(chance.randrange(60), project.results):
        assert "Traceback" not in project.roadtest("clean").output


def run(project, chance):
    target = chance.choice(["maps", "verdict", "tables", "tables"])
    project.run(
        target, cores=chance.choice([1, 8]), forced=chance.choice([[]] * 6 + [["score"], ["convert"]])
    )


def kill_a_run(project, chance):
    with killed_at(chance.randrange(chance.choice([20, 120])), project.results):
        run(project, chance)


STEPS = [*[change_a_scene, change_a_checkpoint, change_a_setting, run] * 2, damage_a_file, clean, kill_a_run]


def assert_alike(project, fresh):
    for name in TABLES:
        ours, theirs = (pq.read_table(Layout(results).table(name)) for results in (project, fresh))
        assert ours.schema == theirs.schema, name
        pd.testing.assert_frame_equal(ours.to_pandas(), theirs.to_pandas(), check_exact=True, obj=name)
    for folder in fresh.glob("maps*/*"):
        ours, theirs = (
            {path.name: path.read_bytes() for path in (results / folder.relative_to(fresh)).glob("[!.]*")}
            for results in (project, fresh)
        )
        assert ours == theirs, folder
    for folder in {
        path.parent.relative_to(fresh / "rollouts") for path in fresh.glob("rollouts/**/*.parquet")
    }:
        for kind in TRAJECTORIES:
            assert steps_in(project / kind / folder) == steps_in(fresh / kind / folder), (kind, folder)


def steps_in(folder):
    """As bytes, whatever files they are shared among."""
    if not any(folder.glob("*.parquet")):
        return None
    table = pq.read_table(folder)
    table = table.sort_by([(name, "ascending") for name in [*KEY[2:], "step"] if name in table.column_names])
    return table.combine_chunks().to_batches()[0].serialize().to_pybytes() if len(table) else None


@pytest.mark.parametrize("seed", range(int(os.environ.get("ROADTEST_HISTORIES", 6))))
def test_the_results_equal_those_of_a_fresh_run(tmp_path, seed):
    chance, project = random.Random(seed), two_classes(tmp_path)
    project.run()
    for step in chance.choices(STEPS, k=24):
        print(step.__name__, project.settings)
        step(project, chance)
    project.run()
    assert project.run().jobs == []
    lived = project.results.rename(tmp_path / "lived")
    project.run()
    assert_alike(lived, project.results)
