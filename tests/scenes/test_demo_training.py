import runpy
import subprocess
import sys
from pathlib import Path

import torch

from builders import scene_from
from roadtest import Drive, evaluate
from roadtest.policies.reference import ReferenceNetwork
from roadtest.scenes.demo import STREET_CLASSES, demo_scene

SCRIPT = Path(__file__).parents[2] / "examples/train.py"


def one_of_each_class():
    return [scene_from(demo_scene(kind, 0), kind) for kind in STREET_CLASSES]


def test_the_script_writes_the_same_checkpoint_each_time_and_it_drives(tmp_path):
    arguments = ["--scenes", "1", "--save-at", "1"]
    subprocess.run([sys.executable, SCRIPT, tmp_path / "first", *arguments], check=True)
    runpy.run_path(str(SCRIPT))["train"](tmp_path / "second", 1, [1])
    first, second = (tmp_path / run / "model_puffer_drive_000001.pt" for run in ("first", "second"))
    assert first.read_bytes() == second.read_bytes()
    assert evaluate(one_of_each_class(), first)["progress"].mean() > 0.3


def test_the_saved_network_is_the_one_that_was_trained(tmp_path):
    script = runpy.run_path(str(SCRIPT))
    torch.manual_seed(0)
    student, plain = script["Student"](width=16, hidden=8), ReferenceNetwork(width=16, hidden=8)
    for parameter in student.parameters():  # LayerNorm starts as the identity, which would hide a slip
        parameter.data += 0.1 * torch.randn_like(parameter)
    script["save"](student, tmp_path / "model.pt")
    plain.load_state_dict(torch.load(tmp_path / "model.pt", weights_only=True))
    observations, state = (
        torch.from_numpy(Drive(one_of_each_class()).reset().observations),
        torch.randn(5, 16),
    )
    torch.testing.assert_close(
        student(observations * script["INPUT_GAIN"], state), plain(observations, state)
    )
