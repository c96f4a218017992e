"""What jobs ask of a cluster. docs/clusters.md has the measurements behind these figures."""

import math
from collections.abc import Callable
from typing import Any

from roadtest.pipeline.plan import Candidate, Plan

START_MINUTES = 5  # enough to compile the kernels, for the first job of an installation
SECONDS_PER_EPISODE = 0.03
SELF_PLAY_AGENTS = 20
TORCH_SLOWDOWN = 10


def more_on_retry(first: int | Callable[[Any], int]) -> Callable[..., int]:
    """A Snakemake resource that doubles with each attempt."""
    return lambda wildcards, attempt: (first(wildcards) if callable(first) else first) * 2 ** (attempt - 1)


def evaluate_megabytes(plan: Plan, candidate: Candidate) -> int:
    return 3000 if _uses_torch(plan, candidate) else 1200


def evaluate_minutes(plan: Plan, candidate: Candidate, scenes: int) -> int:
    seconds = scenes * plan.settings.eval.episodes * SECONDS_PER_EPISODE
    if candidate.env.get("control_mode", "control_sdc_only") != "control_sdc_only":
        seconds *= SELF_PLAY_AGENTS
    return START_MINUTES + math.ceil(seconds * (TORCH_SLOWDOWN if _uses_torch(plan, candidate) else 1) / 60)


def _uses_torch(plan: Plan, candidate: Candidate) -> bool:
    exported = str(candidate.info.path).lower().endswith(".pt2")
    return bool(candidate.custom or exported or plan.others or plan.settings.eval.device != "cpu")
