"""The setting `stress`."""

from typing import Annotated

import msgspec
from msgspec import Meta


class Stress(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    policies: tuple[str, ...] | str | None = None  # searched in every evaluation; None: only in the demo
    budget: Annotated[int, Meta(ge=1, le=100_000)] = 100  # episodes for each scene
    max_scenes: Annotated[int, Meta(ge=1, le=10**9)] | None = None
