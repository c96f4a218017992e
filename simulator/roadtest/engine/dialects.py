"""What a policy observes and how it acts."""

from dataclasses import dataclass
from typing import Literal

DialectName = Literal["drive-2.0", "drive-3.0"]
DRIVE_2: DialectName = "drive-2.0"
DRIVE_3: DialectName = "drive-3.0"

# drive-3.0's reward coefficients, in the order in which they are observed: the value that PufferDrive's
# behaviours evaluation asks for, then the bounds of training.
COEFFICIENTS = {
    "goal_radius": (8.0, 2.0, 12.0),
    "collision": (-3.0, -3.0, -0.1),
    "offroad": (-3.0, -3.0, -0.1),
    "comfort": (-0.1, -0.1, 0.0),
    "lane_align": (0.0025, 0.00025, 0.025),
    "lane_center": (-0.00075, -0.0075, -0.00025),
    "velocity": (0.005, 0.0, 0.005),
    "traffic_light": (-1.0, -1.0, 0.0),
    "center_bias": (0.0, -0.5, 0.5),
    "vel_align": (1.0, 0.0, 1.0),
    "overspeed": (-1.0, -1.0, -0.9),
    "timestep": (-0.00005, -0.00005, 0.0),
    "reverse": (-0.0075, -0.0075, -0.00025),
    "throttle": (1.0, 0.8, 1.25),
    "steer": (1.0, 0.8, 1.25),
    "acc": (1.0, 0.666, 1.5),
}


@dataclass(frozen=True)
class Interface:
    """The part of the simulator's settings that a policy fixes. A checkpoint's shapes reveal it."""

    dialect: DialectName = DRIVE_2
    dynamics_model: str = "classic"
    action_type: str = "discrete"
    reward_conditioning: bool = False

    @property
    def ego_size(self) -> int:
        base = 7 if self.dialect == DRIVE_2 else 13
        return base + 3 * (self.dynamics_model == "jerk") + len(COEFFICIENTS) * self.reward_conditioning

    @property
    def row_size(self) -> int:
        """Values in a partner's or a road segment's row."""
        return 7 if self.dialect == DRIVE_2 else 8

    @property
    def usual_rows(self) -> tuple[int, int]:
        """Partner rows and road rows, unless settings say otherwise."""
        return (31, 128) if self.dialect == DRIVE_2 else (32, 256)

    @property
    def action_count(self) -> int:
        """Discrete actions."""
        return 91 if self.dynamics_model == "classic" else 12

    @property
    def outputs(self) -> int:
        """Rows of a network's actor: logits, or two means and two scales."""
        return self.action_count if self.action_type == "discrete" else 4


INTERFACES = [
    Interface(dialect, dynamics, actions, conditioning)
    for dialect, conditioning in [(DRIVE_2, False), (DRIVE_3, False), (DRIVE_3, True)]
    for dynamics in ("classic", "jerk")
    for actions in ("discrete", "continuous")
]
