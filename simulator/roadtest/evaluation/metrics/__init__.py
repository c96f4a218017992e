"""Metrics from stored trajectories. docs/metrics.md defines them."""

from roadtest.evaluation.metrics.measuring import measure, time_to_collision
from roadtest.evaluation.metrics.returns import returns
from roadtest.evaluation.metrics.score import driving_score

__all__ = ["driving_score", "measure", "returns", "time_to_collision"]
