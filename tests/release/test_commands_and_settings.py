"""The commands, options, settings, targets and rules of the first release's manual are still accepted."""

import re

import numpy as np
import pytest

from release.released import HERE, roadtest, unpack

OPTIONS = {
    "init": "",
    "run": "",
    "watch": "--interval --newest --idle-exit",
    "inspect": "",
    "compare": "--results --tolerance --metric",
    "render": "--policy --class --episode --view --output --width --height --results",
    "export": "--results --run --group --metric --class --format",
}
TARGETS = ["maps", "tables", "plots", "report", "videos"]
RULES = [
    *("classify", "gather_classes", "convert", "manifest", "load", "evaluate", "score", "summarise"),
    *("write_tables", "render", "video", "write_plots", "write_report", "track"),
]
MY_POLICY = """\
from roadtest import Decision


class MyPolicy:
    def __init__(self, cruise_speed):
        self.cruise_speed = cruise_speed

    def act(self, observations, state):
        return Decision(actions=observations[:, :2])
"""


@pytest.mark.parametrize("command", OPTIONS)
def test_a_command_has_its_released_options(tmp_path, command):
    listed = re.findall(r"--[a-z-]+", roadtest(tmp_path, command, "--help"))
    assert set(OPTIONS[command].split()) <= set(listed)


def test_the_released_settings_targets_and_rules_are_accepted(tmp_path):
    unpack(tmp_path)
    (tmp_path / "overrides.csv").write_text("scene,class\nbetween,lane_change\n")
    (tmp_path / "drive.ini").write_text("[env]\ngoal_radius = 2.0\n")
    (tmp_path / "my_policy.py").write_text(MY_POLICY)
    np.savez(tmp_path / "statistics.npz", mean=np.zeros(1120), var=np.ones(1120), clip=10)

    configs = ["--configfile", HERE / "config_1.yaml", HERE / "manual_1.yaml"]
    roadtest(tmp_path, "run", *TARGETS, "--cores", 2, "--dry-run", *configs, "--forcerun", *TARGETS, *RULES)
