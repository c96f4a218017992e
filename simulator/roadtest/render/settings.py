"""The `render:` settings."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

View = Literal["topdown", "follow", "agent"]
Format = Literal["mp4", "gif"]
Maps = Annotated[int, Meta(ge=0)] | Literal["all", "failures", "none"]
Pixels = Annotated[int, Meta(ge=240, le=3840, multiple_of=2)]  # H.264 stores colour for pairs of pixels


class Render(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    maps: Maps | None = None  # scored maps per class, failures first
    checkpoints: Literal["latest", "all"] = "latest"  # latest of each run
    view: View = "topdown"
    format: Format = "mp4"
    width: Pixels = 1280  # of the whole picture, which policies side by side share
    height: Pixels = 720
