"""Results folders with maps and rollouts, from scripted drivers and the real loop, metrics and tables."""

import numpy as np
import pyarrow as pa
from roadtest.analysis.reading import table_path

from analysis.made_up import baseline, checkpoint, summarised
from builders import mover, scene_of, straight_road
from roadtest import Decision, load_policy
from roadtest.analysis.settings import Compare
from roadtest.analysis.tables import write_table, write_tables
from roadtest.driving.loop import drive
from roadtest.driving.rows import Labels, episode_rows
from roadtest.driving.waves import Options
from roadtest.engine.rules import Rules
from roadtest.files import file_name, policy_folder, write_whole
from roadtest.judging.thresholds import Thresholds
from roadtest.pipeline.jobs.tables import EXCLUDED_COLUMNS, SCENE_COLUMNS
from roadtest.report.settings import Report
from roadtest.report.site import write_report
from roadtest.results.rollout_files import rollout_writer
from roadtest.scenes.formats.pufferdrive_map import encode_map


class Steady:
    """Takes the same action at every step."""

    def __init__(self, action):
        self.action = action

    def act(self, observations, state):
        return Decision(actions=np.full(len(observations), self.action))


COASTS, HURRIES, VEERS = Steady(45), Steady(58), Steady(46)


def open_road(name):
    """Any straight drive succeeds."""
    return scene_of([mover(x=1000, speed=5)], road(), name=name)


def following(name):
    """A driver that hurries runs into the car ahead."""
    return scene_of([mover(x=1000, speed=8), mover(x=1012, speed=8)], road(), name=name)


def far_goal(name):
    """Only a driver that hurries arrives in time."""
    return scene_of([mover(x=1000, speed=5, goal=(1070, 0))], road(), name=name)


def parked(name):
    """Excluded: it starts at its goal."""
    return scene_of([mover(x=1000)], road(), name=name)


def road():
    return straight_road(start=950, end=1301)


# From step 1 to step 2, `follow` gets worse, `late` gets better, and `open` is too small to tell.
CLASSES = {
    "follow": [*(following(f"follow_{k}") for k in range(14)), open_road("shared")],
    "late": [far_goal(f"late_{k}") for k in range(12)],
    "open": [open_road("open_0"), open_road("shared"), parked("parked")],
}
DRIVERS = {
    checkpoint(1): COASTS,
    checkpoint(2, latest=True): HURRIES,
    baseline("log_replay"): "log_replay",
    baseline("constant_velocity"): "constant_velocity",
}


def drive_results(results, drivers=DRIVERS, classes=CLASSES, rules=None, episodes=1, **compare):
    """`drivers` maps each PolicyInfo to what `load_policy` takes, and `classes` each class to its scenes."""
    rules, excluded, folders = rules or Rules(), {}, []
    maps = []
    for behaviour, scenes in classes.items():
        for number, scene in enumerate(scenes):
            path = f"maps/{file_name(behaviour)}/map_{number:03}.bin"
            write_whole(results / path, encode_map(scene, number))
            row = {"behaviour": behaviour, "scene": scene.name, "scene_hash": scene.name, "map": path}
            maps.append(row | {"notes": "; ".join(scene.notes) or None})
    for info, driver in drivers.items():
        shards = []
        for behaviour, scenes in classes.items():
            labels, reasons = Labels(info.policy, behaviour, info.run, info.checkpoint_step), {}
            hashes = {scene.name: scene.name for scene in scenes}
            shard = f"{policy_folder(info.policy)}/{file_name(behaviour)}/0.parquet"
            options = Options(episodes=episodes)
            with rollout_writer(
                results / "rollouts" / shard, results / "traffic" / shard, labels, rules
            ) as store:
                for wave in drive(scenes, load_policy(driver), rules, options, reasons.__setitem__):
                    store(wave.rollouts)
                    rows = episode_rows(wave.rollouts, wave.verdicts, labels, rules, Thresholds(), hashes)
                    shards.append(rows.drop_columns("policy"))
            for scene, reason in reasons.items():
                excluded[behaviour, scene] = {"behaviour": behaviour, "scene": scene, "reason": reason}
        folders.append(summarised(results, info, shards, list(classes)))
    metadata = {"settings": {"protocol": rules.protocol}, "versions": {"numpy": np.__version__}}
    write_rows(results, "scenes", maps)
    write_rows(results, "excluded", list(excluded.values()))
    write_tables(results, folders, list(classes), Compare(**compare), metadata)
    return results


def write_rows(results, table, rows):
    """One of the two tables of text that the pipeline writes itself."""
    schema = pa.schema(
        dict.fromkeys({"scenes": SCENE_COLUMNS, "excluded": EXCLUDED_COLUMNS}[table], pa.string())
    )
    write_table(table_path(results, table), pa.Table.from_pylist(rows, schema), {})


def reported(results, **settings):
    write_report(results, Report(**settings))
    return results / "report"
