"""A released name. Its code is in `roadtest.classes.table`."""

from roadtest.classes.table import classify

__all__ = ["classify"]
