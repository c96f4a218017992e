"""The `report:` settings."""

from typing import Annotated

import msgspec
from msgspec import Meta


class Report(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # A name for these results, shown in the header and on the browser tab.
    title: str | None = None
    # How many scenes get a replay in the whole report, and how many breaking points.
    replays: Annotated[int, Meta(ge=0, le=10_000)] = 200
