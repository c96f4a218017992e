"""Results folders with maps and rollouts, from scripted drivers and the real loop, metrics and tables."""

import zlib

import numpy as np

from analysis.made_up import baseline, checkpoint, make_results, write_rows
from builders import mover, scene_of, straight_road
from results.public_files import publish_drives, publish_maps
from roadtest import Decision, load_policy
from roadtest.engine.rules import Rules
from roadtest.report.settings import Report
from roadtest.report.site import write_report
from roadtest.results.reader import Reader


class Steady:
    """Takes the same action at every step."""

    def __init__(self, action):
        self.action = action

    def act(self, observations, state):
        return Decision(actions=np.full(len(observations), self.action))


COASTS, HURRIES, VEERS = Steady(45), Steady(58), Steady(46)


def open_road(name):
    """Any straight drive succeeds."""
    return scene_of([mover(x=1000, speed=5)], road(name), name=name)


def following(name):
    """A driver that hurries runs into the car ahead."""
    return scene_of([mover(x=1000, speed=8), mover(x=1012, speed=8)], road(name), name=name)


def far_goal(name):
    """Only a driver that hurries arrives in time."""
    return scene_of([mover(x=1000, speed=5, goal=(1070, 0))], road(name), name=name)


def parked(name):
    """Excluded: it starts at its goal."""
    return scene_of([mover(x=1000)], road(name), name=name)


def road(scene=""):
    """Its start differs by scene, as equal scenes would count once."""
    return straight_road(start=950 - zlib.crc32(scene.encode()) % 1000 / 1000, end=1301)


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
    rules, excluded, policies, maps = rules or Rules(), {}, {info: [] for info in drivers}, []
    for behaviour, scenes in classes.items():
        maps += publish_maps(results, behaviour, scenes)
        for info, driver in drivers.items():
            policies[info] += publish_drives(
                results, info.policy, behaviour, scenes, load_policy(driver), rules, excluded, episodes
            )
    metadata = {"settings": {"protocol": rules.protocol_name}, "versions": {"numpy": np.__version__}}
    make_results(results, policies, list(classes), metadata, maps, **compare)
    write_rows(results, "excluded", excluded.values())
    return results


def reported(results, **settings):
    write_report(Reader(results), Report(**settings))
    return results / "report"
