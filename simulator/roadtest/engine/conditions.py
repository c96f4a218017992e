"""What a policy can be driven under besides the plain scene. docs/conditions.md describes each key."""

from typing import Annotated

import msgspec
from msgspec import Meta

OF_THE_WORLD = ("start_offset", "lead_brakes", "pedestrian_early")


class Condition(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    action_delay: Annotated[int, Meta(ge=0, le=20)] = 0  # frames
    position_noise: Annotated[float, Meta(ge=0, le=10)] = 0.0  # metres, the standard deviation on each axis
    dropped_partners: Annotated[float, Meta(ge=0, le=1)] = 0.0  # the chance for each partner and frame
    start_offset: Annotated[float, Meta(ge=0, le=5)] = 0.0  # metres sideways
    lead_brakes: Annotated[float, Meta(ge=0, le=12)] = 0.0  # m/s²
    pedestrian_early: Annotated[float, Meta(ge=0, le=10)] = 0.0  # seconds

    @property
    def sizes(self) -> dict[str, float]:
        """The keys that are not zero."""
        return {key: size for key, size in msgspec.structs.asdict(self).items() if size}

    @property
    def world_keys(self) -> list[str]:
        """Those of them that change the scene, and not what passes between it and the policy."""
        return [key for key in self.sizes if key in OF_THE_WORLD]

    def __bool__(self) -> bool:
        return bool(self.sizes)

    def __str__(self) -> str:
        return ", ".join(f"{key} {size:g}" for key, size in self.sizes.items())


PLAIN = Condition()
