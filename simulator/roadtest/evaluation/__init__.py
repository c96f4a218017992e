"""A released name: `roadtest.evaluation.metrics`."""
