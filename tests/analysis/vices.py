"""A decent driver that can be given one vice, and scenes that bring each vice out."""

import math

import numpy as np

from builders import TIME, mover, scene_of, straight_road
from judging.hand_driven import path
from roadtest import Decision
from roadtest.kernels.maps import EDGE, LANE, PEDESTRIAN


class Driver:
    """Follows an arc to the goal at 10 m/s, and brakes for what is in its way."""

    observation_size = 1120
    state_size = 1  # the frames that it has driven

    def __init__(self, vice=None):
        self.vice = vice

    def act(self, observations, state):
        (goal_x, goal_y), speed, frame = observations[:, :2].T * 200, observations[:, 2] * 100, state[:, 0]
        partners = observations[:, 7 : 7 + 31 * 7].reshape(-1, 31, 7)
        x, y, on_foot = partners[..., 0] * 50, partners[..., 1] * 50, partners[..., 3] * 30 < 1.5
        in_way = (x > 0) & (np.abs(y) < np.where(on_foot, 3.0, 1.8))
        if self.vice == "ignores_pedestrians":
            in_way &= ~on_foot
        wanted = np.clip((np.where(in_way, x, np.inf).min(axis=1) - 7) / 1.5, 0, 10)
        if self.vice == "freezes":
            wanted *= frame < 10
        acceleration = 2 * (wanted - speed)
        if self.vice == "never_brakes":
            acceleration = np.maximum(acceleration, 0)
        length = observations[:, 4] * 30
        steering = np.arctan(2 * length * goal_y / (goal_x**2 + goal_y**2 + length * goal_x + 0.01))
        if self.vice == "steers_late":
            steering *= frame >= 15
        return Decision(actions=np.stack([acceleration / 4, steering], axis=1), state=state + 1)


def following(k):
    return scene_of([mover(speed=10, goal=(35, 0)), mover(18 + k / 3, speed=4)], name=f"following_{k}")


def crossing(k):
    walker = mover(30 + k / 4, -3, 1, math.pi / 2, PEDESTRIAN, 0.6, 0.6)
    return scene_of([mover(speed=10, goal=(42, 0)), walker], straight_road(), name=f"crossing_{k}")


def bend(k):
    radius, angle = 35.0 + k, TIME / TIME[-1] * math.pi / 2

    def arc(offset):
        return np.column_stack(
            [(radius + offset) * np.sin(angle), radius - (radius + offset) * np.cos(angle)]
        )

    roads = [(LANE, arc(0)), (EDGE, arc(2.8)), (EDGE, arc(-2.8)[::-1])]
    return scene_of([path(*arc(0).T)], roads, name=f"bend_{k}")


CLASSES = {
    "following": [following(k) for k in range(14)],
    "crossing": [crossing(k) for k in range(11)],
    "bend": [bend(k) for k in range(11)],
}
