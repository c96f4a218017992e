"""`idm` at a signal, 50 m ahead of a human who drives on at 10 m/s whatever it shows."""

import numpy as np
import pytest

from builders import line, mover, scene_of, signalled
from roadtest.driving.loop import run_episodes
from roadtest.driving.waves import Options
from roadtest.engine.dialects import DRIVE_3, Interface
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.kernels import using_backend
from roadtest.kernels.maps import LINE
from roadtest.policies.loading import load_policy
from roadtest.scenes.signals import Light

STRAIGHT = line((50, 0), (80, 0))


def driven(light, start=0, end=91, lane=STRAIGHT, interface=None):
    lights = np.full(91, Light.GO)
    lights[start:end] = light
    plain = scene_of([mover(speed=10)], [(LINE, line((0, 2), (90, 2)))])
    scenes, rules = [plain, signalled(plain, (lane, lights))], Rules("full", interface or Interface(), Env())
    (recording,) = run_episodes(scenes, load_policy("idm"), rules, Options(), print)
    rollouts = recording.rollouts
    return rollouts.steps[rollouts.tracks["first"][1] :]


@pytest.mark.parametrize("interface", [Interface(), Interface(dialect=DRIVE_3)], ids=["2.0", "3.0"])
@pytest.mark.parametrize("light", [Light.STOP, Light.ARROW_STOP, Light.CAUTION])
def test_it_stops_with_its_front_before_the_line(light, interface):
    steps = driven(light, interface=interface)
    assert 44 < steps["x"][-1] < 48 and steps["speed"][-1] < 2


def test_it_goes_on_at_green_alike_in_both_backends():
    drives = []
    for backend in ("numba", "c"):
        with using_backend(backend):
            drives.append(driven(Light.STOP, end=50))
    assert drives[0]["x"][50] < 48 < 55 < drives[0]["x"][-1]
    assert np.array_equal(drives[0]["x"], drives[1]["x"])


@pytest.mark.parametrize(
    "signal",
    [
        {"light": Light.UNKNOWN},
        {"light": Light.CAUTION, "start": 36},  # too near to stop gently
        {"light": Light.STOP, "start": 45},  # or at all
        {"light": Light.STOP, "lane": np.array([(50, 0), (55, 0), (58, -3), (58, -20)])},
    ],
)
def test_it_keeps_its_speed(signal):
    assert driven(**signal)["speed"].min() == pytest.approx(10)
