"""Evaluate driving policies, class by class."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from roadtest.analysis.results import Results
    from roadtest.driving.api import evaluate
    from roadtest.driving.external.api import score
    from roadtest.driving.transitions import load_transitions
    from roadtest.engine.drive import Drive, TimeStep
    from roadtest.errors import RoadtestError
    from roadtest.policies.loading import load_policy
    from roadtest.policies.policy import Decision
    from roadtest.scenes.scene import Scene

__all__ = [
    "Decision",
    "Drive",
    "Results",
    "RoadtestError",
    "Scene",
    "TimeStep",
    "evaluate",
    "load_policy",
    "load_transitions",
    "score",
]

# Imported on first use, so that parsing the Snakefile and starting a job stay quick.
_HOMES = {
    "Decision": "policies.policy",
    "Drive": "engine.drive",
    "Results": "analysis.results",
    "RoadtestError": "errors",
    "Scene": "scenes.scene",
    "TimeStep": "engine.drive",
    "evaluate": "driving.api",
    "load_policy": "policies.loading",
    "load_transitions": "driving.transitions",
    "score": "driving.external.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'roadtest' has no attribute {name!r}")
    return getattr(importlib.import_module(f"roadtest.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
