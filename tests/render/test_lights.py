"""Signals in videos and replays."""

import numpy as np

from builders import line, mover, scene_of, signalled
from roadtest.render import colours, symbols
from roadtest.render.canvas import Camera, Canvas
from roadtest.report.replay_data import scene_data
from roadtest.scenes.signals import Light, stop_bars

FORK = signalled(
    scene_of([mover(speed=5)]),
    (np.array([(30, 0), (35, 0), (40, 5)]), np.repeat([Light.ARROW_STOP, Light.UNKNOWN], [2, 89])),
    (line((30, 0), (50, 0)), np.repeat([Light.GO, Light.CAUTION], [1, 90])),
)


def test_lanes_that_fork_share_a_stop_line_with_the_left_turn_on_the_left():
    left, straight = scene_data(FORK)["signals"]
    assert (left["line"], left["lights"][:3]) == ([30, 0.1, 30, 1.5], "rr-")
    assert (straight["line"], straight["lights"][:3]) == ([30, -1.5, 30, -0.1], "gaa")


def test_a_red_light_is_thicker_than_a_green_one():
    canvas = Canvas(np.zeros((100, 100, 3), np.uint8), Camera(np.array([30.0, 0]), 20))
    left, straight = stop_bars(FORK.signals)
    symbols.lights(canvas, left[None], "red", 1)
    symbols.lights(canvas, straight[None], "green", 1)
    red, green = (
        (canvas.image == colour).all(axis=-1) for colour in (colours.RED_LIGHT, colours.GREEN_LIGHT)
    )
    assert red[:50].sum() == red.sum() > 2 * green.sum() > 0
