"""Stored results are reused until their stage's version is raised, so no output may change without that.

tests/golden/ holds figures of each stage's output. `python tests/test_versions.py` renews those of the stages
whose version has changed. If only the inputs below have changed, delete the stage's file first.
"""

import json
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pytest

from analysis.made_up import checkpoint, episodes, make_results
from builders import TIME, line, map_of, mover, scene_from, scene_of, signalled, straight_road
from faults import wrecked
from judging.hand_driven import path, rollouts_of
from kernels.cases import network
from long_logs import UTM, highway, overtaking
from roadtest import Scene, load_policy, read_scenes
from roadtest.analysis import TABLES_VERSION
from roadtest.classes.table import CLASSES_VERSION, classify
from roadtest.driving.bridge import BRIDGE_VERSION
from roadtest.driving.bridge.checks import Sight
from roadtest.driving.bridge.installation import FIXED
from roadtest.driving.bridge.maps import hand_over
from roadtest.driving.external.rollouts import EXTERNAL_VERSION, external_rollouts, external_rules
from roadtest.driving.external.steps import foreign_steps
from roadtest.driving.loop import DRIVE_VERSION, run_episodes
from roadtest.driving.rows import episode_rows
from roadtest.driving.waves import Options
from roadtest.engine.dialects import DRIVE_3, Interface
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.hashing import digest
from roadtest.judging.table import ROWS_VERSION
from roadtest.judging.thresholds import Thresholds
from roadtest.kernels.maps import CYCLIST, LANE, PEDESTRIAN
from roadtest.results.reader import Reader
from roadtest.scenes.demo import demo_scene
from roadtest.scenes.formats import READ_VERSION, pufferdrive_map
from roadtest.scenes.repair import repaired
from roadtest.scenes.signals import Light
from roadtest.stress import STRESS_VERSION
from scenes.data_sets import scenario, scenarionet, write_argoverse, write_pickle, write_tfrecord
from stress.situations import crossing, following, near_kerb, search

GOLDEN, RENEW = Path(__file__).with_name("golden"), "python tests/test_versions.py"
TOLERANCE = 1e-3  # processors round sines differently


def street(seed):
    """A lane change among moving and parked cars, a walker and a cyclist. No value sits on a threshold."""
    rng = np.random.default_rng(seed)
    speed, change = rng.uniform(7, 11), np.clip((TIME - rng.uniform(2, 4)) / 3, 0, 1)
    objects = [
        path(speed * TIME, 3.7 * (1 - np.cos(np.pi * change)) / 2),
        mover(rng.uniform(14, 22), 0.1, speed),
        mover(rng.uniform(-16, -10), -0.1, speed),
        mover(rng.uniform(8, 14), rng.uniform(-3.3, -2.6)),
        mover(rng.uniform(60, 70), rng.uniform(6, 8), 0.3, -1.5, PEDESTRIAN, 0.8, 0.8),
        mover(rng.uniform(25, 35), -2.5, 4, 0, CYCLIST, 1.9, 0.7, valid=np.r_[5:30, 34:80]),
        mover(rng.uniform(90, 110), 7.4, 9, np.pi),
    ]
    objects += [mover(*rng.uniform([-12, 11], [12, 18]), speed) for _ in range(3 + 2 * seed)]
    lanes_and_edges = straight_road((0, 3.7), start=-50.3, half_width=5.9)
    return scene_of(objects, [*lanes_and_edges, (LANE, line((300, 7.4), (-50, 7.4)))], name=f"street {seed}")


def with_traffic_rules(scene):
    scene = signalled(scene, (line((30.3, 0), (60, 0)), np.repeat([Light.STOP, Light.GO], [27, 64])))
    return replace(scene, speed_limits=np.full(len(scene.roads), 8.7, np.float32))


def figures_of(records, label):
    """For each field: its count, mean and spread, and a mean that changes when values change places."""
    figures = {}
    for name in records.dtype.names:
        values = np.nan_to_num(records[name].ravel().astype(float), nan=-1)
        centred, weights = values - values.mean(), np.cos(np.arange(len(values)))
        figures[f"{label}: {name}"] = [len(values), values.mean(), centred.std(), (centred * weights).mean()]
    return figures


def read():
    in_degrees = overtaking()
    for body in in_degrees["objects"]:
        body["heading"] = np.degrees(body["heading"]).round(1).tolist()
    del in_degrees["metadata"], in_degrees["objects"][1]["goalPosition"]
    documents = {"plain": overtaking(), "long and far": overtaking(199, UTM), "degrees": in_degrees}
    # Rounded, so that the files and the hashes are the same on every processor.
    rounded = json.loads(json.dumps(documents), parse_float=lambda text: round(float(text), 3))
    files = {f"{name}.json": json.dumps(document).encode() for name, document in rounded.items()}
    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        write_tfrecord(Path(folder), scenario("waymo", lights=[6, 5, 4]))
        write_argoverse(Path(folder), "argoverse")
        for data_set in ("waymo", "nuscenes"):
            write_pickle(Path(folder, f"sd_{data_set}.pkl"), scenarionet(data_set))
        for scene in read_scenes(folder):
            rules = [int(scene.lights.sum()), float(scene.speed_limits.sum())]
            figures[scene.name] = [scene.sdc, scene.content_hash(), *rules, *scene.notes]
        for name in [*files, "plain.bin"]:
            file = Path(folder, name)
            file.write_bytes(files.get(name) or map_of(Scene.load(file.with_suffix(".json"))))
            scene = Scene.load(file)
            figures[name] = [scene.sdc, scene.content_hash(), len(map_of(scene)), *scene.notes]
            figures |= figures_of(scene.objects.bodies, f"{name}, bodies")
            figures |= figures_of(scene.objects.log, f"{name}, log")
            figures |= figures_of(scene.thinned().roads, f"{name}, roads")
            figures[f"{name}: points"] = (scene.points - scene.points[0]).mean(axis=0).tolist()
    for number in range(3):  # packs hold the repairs too
        scene = repaired(wrecked(street(number), np.random.default_rng(number)))
        figures[f"repaired {number}"] = list(scene.notes)
        figures |= figures_of(scene.objects.log, f"repaired {number}")
    return figures


def classes():
    figures = {}
    crossroads = [scene_from(demo_scene("traffic_light", seed), f"crossroads {seed}") for seed in (0, 3, 5)]
    for scene in [*map(street, range(4)), highway(600), *crossroads]:
        for name, evidence in classify(scene).items():
            figures[f"{scene.name}: {name}"] = list(msgspec.structs.astuple(evidence))
    return figures


def drive():
    self_play, jerk = Env(control_mode="control_vehicles"), Interface(DRIVE_3, "jerk", "discrete", True)
    continuous = Interface(action_type="continuous")
    drives = {
        "full": (network(Interface(), 0), Rules()),
        "continuous": (network(continuous, 1), Rules(interface=continuous, traffic="reactive")),
        "drive-3.0": (network(jerk, 2), Rules(interface=jerk)),
        "drive-3.0, pufferdrive": (network(jerk, 2), Rules("pufferdrive", jerk, self_play)),
        "pufferdrive": (network(Interface(), 3), Rules("pufferdrive", env=self_play)),
        "pufferdrive-release": (load_policy("constant_velocity"), Rules("pufferdrive-release")),
        "log_replay": (load_policy("log_replay"), Rules(env=self_play)),
        "idm": (load_policy("idm"), Rules(traffic="reactive")),
    }
    figures, scenes = {}, [street(0), with_traffic_rules(street(1)), highway(120)]
    for label, (policy, rules) in drives.items():
        options = Options(sample=rules.protocol.samples_actions, keep_observations=True)
        (recording,) = run_episodes(scenes, policy, rules, options, pytest.fail)
        rollouts, seen = recording.rollouts, np.concatenate(recording.observations).astype(float)
        figures |= figures_of(rollouts.steps, label)
        figures[f"{label}: tracks"] = rollouts.tracks["count"].tolist()
        figures[f"{label}: observed"] = [
            seen.sum(axis=1).mean(),
            (seen @ np.cos(range(seen.shape[1]))).mean(),
        ]
        figures |= {f"{label}: {name}": [values.mean()] for name, values in rollouts.native.items()}
    return figures


def rows():
    """From rollouts that are made by hand, so that a change to the simulator does not show here."""
    figures, rng = {}, np.random.default_rng(0)
    for scene in (street(0), with_traffic_rules(street(1))):
        weaving = path(9.3 * TIME, 7.1 * np.sin(TIME / 3.1) ** 2)
        drivers = [scene.objects[0], mover(speed=14.3), mover(speed=0.2), mover(0, 0, 8.1, -0.11), weaving]
        rollouts = rollouts_of(scene, *[{0: driver} for driver in drivers])
        for name in ("reward", "value"):
            rollouts.steps[name] = rng.uniform(-1, 1, len(rollouts.steps))
        for name, values in episode_rows(rollouts, Rules(), Thresholds()).to_pydict().items():
            figures.setdefault(name, []).extend(values)
    return figures


def external():
    """A whole drive, one that stops short and one that jumps, beside a second agent."""
    scene, step, figures = street(0), np.arange(1, 91), {}
    speed, leader = scene.objects.vx[0, 0], scene.objects[1]
    for label, last, leap in (("whole", 90, 0), ("stop", 40, 0), ("jump", 90, 7.3)):
        ego = foreign_steps(step, speed * TIME[1:] + leap * (step > 30), np.sin(step / 17) ** 2, 0.03)[:last]
        second = foreign_steps(step, leader.x[1:], leader.y[1:], leader.heading[1:], agent=1)
        rollouts = external_rollouts(scene, np.concatenate([second, ego]), external_rules({}))
        figures |= figures_of(rollouts.steps, label)
        figures[f"{label}: cut short"] = rollouts.native["cut_short"].tolist()
    return figures


def bridge():
    """What a user's simulator is given. Its answers are its own."""
    scene, figures = street(0), {"settings": [digest(FIXED)]}
    for start in (0, 20):
        handover = hand_over(scene, np.array([1, 0]), start, Sight(3, False, False))
        figures |= figures_of(pufferdrive_map.decode(handover.map).objects.bodies, f"from {start}")
        figures[f"from {start}: order"] = pufferdrive_map.decode(handover.map).objects.id.tolist()
        figures[f"from {start}: unseen"] = handover.unseen.sum(axis=1).tolist()
    return figures


def stress():
    """A leader, a crossing car and a kerb, against a policy that never reacts."""
    finds = {scene.name: search(scene) for scene in (following(), crossing(), near_kerb())}
    return {
        name: [*find.change, find.row["at_fault_step"] or find.row["offroad_step"]]
        for name, find in finds.items()
    }


def tables():
    """From made-up rows, so that a change to the judge does not show here."""
    rng, figures = np.random.default_rng(0), {}

    def made_up(behaviour, size, chance):
        success, gaps = rng.random(size) < chance, rng.gamma(2, 1, size)
        return episodes(
            behaviour,
            success=success,
            human_success=rng.random(size) < 0.95,
            driving_score=success * rng.uniform(0.6, 1, size),
            min_ttc=np.where(gaps < 3, gaps, np.nan),
            episode_return=rng.normal(chance - 0.5, 1, size),
            pd_completion_rate=rng.random(size),
            pd_goal_attempts=rng.integers(1, 5, size).astype(float),
        )

    policies = {
        checkpoint(step, run, group="seeds"): [made_up("few", 6, chance), made_up("many", 80, chance)]
        for run in "ab"
        for step, chance in ((1, 0.9), (2, 0.55))
    }
    with tempfile.TemporaryDirectory() as folder:
        make_results(Path(folder), policies, ["few", "many"])
        for name in ("summary", "comparisons", "best", "groups", "failures", "policies"):
            for column, values in Reader(folder).table(name).to_pydict().items():
                known = [value for value in values if value is not None]
                if known and isinstance(known[0], int | float):
                    figures |= figures_of(np.array(values, [(column, float)]), name)
                else:
                    figures[f"{name}: {column}"] = [len(known), digest(values)]
    return figures


class Stage(NamedTuple):
    constant: str
    version: int
    figures: Callable[[], dict[str, list]]

    @property
    def file(self):
        return GOLDEN / f"{self.figures.__name__}.json"


STAGES = [
    Stage("READ_VERSION in scenes/formats/__init__.py", READ_VERSION, read),
    Stage("CLASSES_VERSION in classes/table.py", CLASSES_VERSION, classes),
    Stage("DRIVE_VERSION in driving/loop.py", DRIVE_VERSION, drive),
    Stage("EXTERNAL_VERSION in driving/external/rollouts.py", EXTERNAL_VERSION, external),
    Stage("BRIDGE_VERSION in driving/bridge/__init__.py", BRIDGE_VERSION, bridge),
    Stage("ROWS_VERSION in judging/table.py", ROWS_VERSION, rows),
    Stage("STRESS_VERSION in stress/__init__.py", STRESS_VERSION, stress),
    Stage("TABLES_VERSION in analysis/__init__.py", TABLES_VERSION, tables),
]


@pytest.mark.parametrize("stage", STAGES, ids=lambda stage: stage.file.stem)
def test_a_stages_output_changes_only_with_its_version(stage):
    golden, figures = json.loads(stage.file.read_text()), stage.figures()
    assert golden.pop("version") == stage.version, f"{stage.constant} has changed: now run `{RENEW}`."
    changed = [
        f"{name} was {golden.get(name)}, and is {figures.get(name)}"
        for name in golden | figures
        if name not in golden or figures.get(name) != pytest.approx(golden[name], abs=TOLERANCE)
    ]
    advice = f"If this change is meant, raise {stage.constant}, and run `{RENEW}`."
    assert not changed, "\n".join([advice, *changed[:10]])


def renew(stage):
    """One line for each figure, so that a diff shows what has changed."""
    if stage.file.exists() and json.loads(stage.file.read_text())["version"] == stage.version:
        print(f"{stage.file.name} is kept, as {stage.constant} is still {stage.version}.")
        return
    lines = [f'"version": {stage.version}']
    for name, values in stage.figures().items():
        rounded = [round(value, 5) if isinstance(value, float) else value for value in values]
        lines.append(f"{json.dumps(name)}: {json.dumps(rounded)}")
    stage.file.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(f"{stage.file.name} is renewed.")


if __name__ == "__main__":
    for stage in STAGES:
        renew(stage)
