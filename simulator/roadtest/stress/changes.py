"""The changes that the search may make, and how their sizes compare."""

from typing import Literal, NamedTuple

from roadtest.scenes.changes import braked, retimed, shifted_start
from roadtest.scenes.content import FRAME_SECONDS
from roadtest.scenes.objects import OBJECT_KINDS
from roadtest.scenes.scene import Scene

Kind = Literal["lead_brakes", "earlier", "later", "start_left", "start_right"]

# The largest of each kind that is plausible: m/s², seconds and metres. A margin is a share of it.
LIMITS: dict[Kind, float] = {"lead_brakes": 8, "earlier": 3, "later": 3, "start_left": 1, "start_right": 1}
LEVELS = 20
BRAKING_SECONDS = 2.0


class Change(NamedTuple):
    kind: Kind
    agent: int  # whose log it changes, as an index into the scene's objects
    frame: int  # from which
    level: int  # 1 to LEVELS

    @property
    def margin(self) -> float:
        return self.level / LEVELS

    @property
    def size(self) -> float:
        return LIMITS[self.kind] * self.level / LEVELS

    def at(self, level: int) -> "Change":
        return self._replace(level=level)

    def applied_to(self, scene: Scene) -> Scene:
        size = -self.size if self.kind in ("earlier", "start_right") else self.size
        if self.kind == "lead_brakes":
            return braked(scene, self.agent, self.frame, size, BRAKING_SECONDS)
        if self.kind in ("earlier", "later"):
            return retimed(scene, self.agent, size, self.frame)
        return shifted_start(scene, self.agent, self.frame, size)

    def in_words(self, scene: Scene) -> str:
        kinds = {number: name for name, number in OBJECT_KINDS.items()}
        who = f"{kinds.get(scene.objects.kind[self.agent], 'vehicle')} {self.agent}"
        if self.kind == "lead_brakes":
            return f"leader {self.agent} brakes at {self.size:g} m/s² from {self.frame * FRAME_SECONDS:.1f} s"
        if self.kind in ("earlier", "later"):
            return f"{who} is {self.size:g} s {self.kind}"
        return f"the ego starts {self.size:g} m to the {self.kind.removeprefix('start_')}"
