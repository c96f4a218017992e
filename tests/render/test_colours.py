import itertools

import cv2
import numpy as np
import pytest

from roadtest.render import colours

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "usual": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def distance(names, vision):
    """CIE76, in which 2.3 is just noticeable."""
    rgb = np.array([getattr(colours, name) for name in names]) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    seen = (linear @ np.transpose(VISION[vision])).clip(0, 1).astype(np.float32)
    first, second = cv2.cvtColor(seen[None], cv2.COLOR_LRGB2Lab)[0]
    return np.linalg.norm(first - second)


@pytest.mark.parametrize("vision", VISION)
def test_bodies_and_verdicts_stay_apart_under_colour_blindness(vision):
    bodies = ["EGO", "AGENT", "VEHICLE", "PEDESTRIAN", "CYCLIST", "CONTACT", "ASPHALT"]
    pairs = [
        *itertools.combinations(bodies, 2),
        ("SUCCESS", "CONTACT"),
        ("GOAL", "CONTACT"),
        ("GOAL", "ASPHALT"),
    ]
    assert {pair: found for pair in pairs if (found := distance(pair, vision)) < 20} == {}


def test_the_gif_palette_holds_every_colour():
    named = {value for name, value in vars(colours).items() if name.isupper()}
    assert len(colours.palette()) == 256
    assert named <= set(colours.palette())
