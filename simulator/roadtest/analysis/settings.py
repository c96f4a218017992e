"""The `compare:` settings."""

from typing import Annotated

import msgspec
from msgspec import Meta

from roadtest.checking import hint
from roadtest.errors import SettingsError
from roadtest.judging.table import MetricTable

# The behaviour that counts each scene once, whatever its classes.
ALL = "all"
# Each needs the car to get somewhere, so standing still cannot improve it. A protocol has one of the scores.
DEFAULT_GATED = ("driving_score", "pd_score", "success")


class Compare(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # A policy that every checkpoint is compared with, besides the checkpoint before it.
    reference: str | None = None
    # What the gate judges; the first also picks a run's best checkpoint.
    # None: driving_score and success, or pd_score and success under PufferDrive's protocols.
    metrics: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    # A change no larger than this, in the metric's own unit, is neither better nor worse.
    tolerance: Annotated[float, Meta(ge=0, le=1e9)] = 0.02

    def check_metrics(self, known: MetricTable) -> None:
        for name in self.metrics or ():
            if name not in known:
                raise SettingsError(f"Setting compare: there is no metric {name}. {hint(name, known)}")
            if known[name].better is None:
                raise SettingsError(
                    f"Setting compare: {name} has no better and worse end, so a gate cannot judge it."
                )
