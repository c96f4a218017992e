"""A scene whose log was changed. It keeps the real log, as that is the world in which the human drove."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from roadtest.scenes.objects import Objects
from roadtest.scenes.scene import Scene


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ChangedScene(Scene):
    logged: Objects
    braking: int | None = None  # the leader that was made to brake

    @classmethod
    def from_logged(cls, scene: Scene, objects: Objects, braking: int | None = None) -> "ChangedScene":
        return cls(**_fields(scene, objects), logged=scene.objects, braking=braking)


def as_logged(scene: Scene) -> Scene:
    if isinstance(scene, ChangedScene):
        return Scene(**_fields(scene, scene.logged))
    return scene


def _fields(scene: Scene, objects: Objects) -> dict[str, Any]:
    fields = {field.name: getattr(scene, field.name) for field in dataclasses.fields(Scene)}
    return fields | {"objects": objects}
