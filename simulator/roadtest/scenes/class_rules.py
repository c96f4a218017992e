"""A released name. Its code is in `roadtest.classes.thresholds`."""

from roadtest.classes.thresholds import ClassRules

__all__ = ["ClassRules"]
