"""Users' own metrics, as entries beside the built-in ones."""

from collections.abc import Collection, Mapping
from typing import Annotated

import msgspec

from roadtest.judging.table import METRICS, RATE, SIGNED, Better, Metric, MetricTable

Function = Annotated[str, msgspec.Meta(pattern=r".:\w+$")]  # file.py:name or package.module:name


class ExtraMetric(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    function: Function
    better: Better = None


def with_extras(extras: Mapping[str, ExtraMetric], yes_or_no: Collection[str] = ()) -> MetricTable:
    """`yes_or_no` are those whose functions return booleans."""
    return METRICS | {
        name: Metric(name, f"From {extra.function}.", RATE if name in yes_or_no else SIGNED, extra.better)
        for name, extra in extras.items()
    }
