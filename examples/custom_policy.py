"""A policy of your own: steer at the goal, and brake for whatever is in the way.

Evaluate it by adding this to your config (docs/policies.md has the protocol):

    policies:
      - name: goal_seeker
        class: examples/custom_policy.py:GoalSeeker
        arguments: {cruise_speed: 12}
"""

import numpy as np

from roadtest import Decision

EGO, PARTNERS, ROW = 7, 31, 7  # the layout of a drive-2.0 observation
MOST_ACCELERATION = 4.0  # m/s², what an action of 1 means


class GoalSeeker:
    observation_size = 1120  # drive-2.0 with classic dynamics
    state_size = 1  # it remembers its last steering angle

    def __init__(self, cruise_speed: float = 12.0, headway: float = 1.5) -> None:
        self.cruise_speed, self.headway = cruise_speed, headway

    def act(self, observations: np.ndarray, state: np.ndarray) -> Decision:
        """Each row is one agent. Positions are in its own frame: x forward, y left."""
        goal_x, goal_y = observations[:, :2].T * 200
        speed = observations[:, 2] * 100
        partners = observations[:, EGO : EGO + PARTNERS * ROW].reshape(-1, PARTNERS, ROW)
        x, y = partners[..., 0] * 50, partners[..., 1] * 50  # unused rows are zero

        gap = np.where((x > 0) & (np.abs(y) < 1.8), x - 6, np.inf).min(axis=1)
        wanted_speed = np.clip(gap / self.headway, 0, self.cruise_speed)
        acceleration = 2 * (wanted_speed - speed)
        steering = (state[:, 0] + 0.5 * np.arctan2(goal_y, goal_x)) / 2

        actions = np.stack([acceleration / MOST_ACCELERATION, steering], axis=1)  # clipped to ±1 for you
        return Decision(actions=actions, state=steering[:, None])
