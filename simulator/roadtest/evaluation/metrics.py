"""A released name. Its code is in `roadtest.judging.metrics.score`."""

from roadtest.judging.metrics.score import driving_score

__all__ = ["driving_score"]
