"""A scene's road users: what each is, and where it was at each frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from roadtest.kernels.maps import BODY, CYCLIST, PEDESTRIAN, STATE, VEHICLE

OBJECT_KINDS = {"vehicle": VEHICLE, "pedestrian": PEDESTRIAN, "cyclist": CYCLIST}
BODY_FIELDS, STATE_FIELDS = BODY.names or (), STATE.names or ()


class _Field:
    """A view of the record field that has the attribute's name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, objects: "Objects", owner: type) -> np.ndarray:
        return objects[self.name]


@dataclass(frozen=True, eq=False, repr=False)
class Objects:
    """Metres, radians and m/s. `objects.x` and `objects["x"]` are the same; `objects[3]` is one object."""

    bodies: np.ndarray  # (objects,) BODY
    log: np.ndarray  # (objects, frames) STATE

    # (objects,)
    kind, id, expert = _Field(), _Field(), _Field()
    length, width, height = _Field(), _Field(), _Field()
    goal_x, goal_y, goal_z = _Field(), _Field(), _Field()
    # (objects, frames); they mean something only where `present`
    x, y, z, heading = _Field(), _Field(), _Field(), _Field()
    vx, vy, vz = _Field(), _Field(), _Field()

    @classmethod
    def zeros(cls, count: int, frames: int) -> "Objects":
        return cls(np.zeros(count, BODY), np.zeros((count, frames), STATE))

    @property
    def present(self) -> np.ndarray:
        """(objects, frames) bool: the log is valid there."""
        return self.log["valid"] != 0

    @property
    def frames(self) -> int:
        return self.log.shape[-1]

    @property
    def last_present(self) -> np.ndarray:
        """(objects,) each one's last valid frame; the log's last for one that is never there."""
        return self.frames - 1 - self.present[:, ::-1].argmax(axis=1)

    def with_goals_at_end(self) -> "Objects":
        """Each one's goal is its last valid position. One that is never there keeps its goal."""
        bodies, last = self.bodies.copy(), self.log[np.arange(len(self)), self.last_present]
        for axis in "xyz":
            np.copyto(bodies[f"goal_{axis}"], last[axis], where=last["valid"] != 0)
        return Objects(bodies, self.log)

    def with_frames(self, frames: int) -> "Objects":
        """The log cut to this length, or padded with frames in which nobody is present."""
        if frames == self.frames:
            return self
        log, kept = np.zeros((len(self), frames), STATE), min(frames, self.frames)
        log[:, :kept] = self.log[:, :kept]
        return Objects(self.bodies, log)

    def copy(self) -> "Objects":
        return Objects(self.bodies.copy(), self.log.copy())

    def census(self) -> str:
        """Such as "12 vehicles, 1 cyclist"."""
        counts = {name: np.count_nonzero(self.kind == kind) for name, kind in OBJECT_KINDS.items()}
        return (
            ", ".join(f"{n:,} {name}{'s' if n > 1 else ''}" for name, n in counts.items() if n)
            or "no road users"
        )

    def __repr__(self) -> str:
        return f"<Objects: {self.census()} over {self.frames} frames>"

    def __len__(self) -> int:
        return len(self.bodies)

    def __iter__(self) -> Iterator["Objects"]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, key: str) -> np.ndarray: ...
    @overload
    def __getitem__(self, key: int | slice | list[int] | np.ndarray) -> "Objects": ...
    def __getitem__(self, key: Any) -> "np.ndarray | Objects":
        if isinstance(key, str):
            return (self.log if key in STATE_FIELDS else self.bodies)[key]
        return Objects(self.bodies[key], self.log[key])

    def __setitem__(self, field: str, values: Any) -> None:
        (self.log if field in STATE_FIELDS else self.bodies)[field] = values
