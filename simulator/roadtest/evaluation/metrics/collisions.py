"""Collisions, whose fault they were, and how near one came."""

import numpy as np

from roadtest.evaluation.metrics.spans import Columns, finite, only, words
from roadtest.evaluation.metrics.survey import Survey
from roadtest.evaluation.thresholds import Thresholds

# In the order of the constants in kernels/judging.py.
COLLISION_TYPES = ("artefact", "stopped_ego", "stopped_other", "rear", "front", "side")


def collisions(survey: Survey, thresholds: Thresholds) -> Columns:
    found, ttc = survey.subjects, survey.poses["ttc"]
    collided, at_fault = found["collision_step"] >= 0, found["at_fault_step"] >= 0
    low = ttc <= thresholds.ttc_bound
    return {
        "collided": collided,
        "collision_step": only(found["collision_step"], collided),
        "collided_with": only(found["collided_with"], collided),
        "collision_type": words(COLLISION_TYPES, found["collision_type"]),
        "collided_shrunk": found["collided_shrunk"] != 0,
        "at_fault_collision": at_fault,
        "at_fault_step": only(found["at_fault_step"], at_fault),
        "not_at_fault_collision": found["not_at_fault"] != 0,
        "vru_collision": found["vru_collision"] != 0,
        "artefact_overlap": found["artefact"] != 0,
        "collision_severity": finite(found["severity"]),
        "min_ttc": finite(survey.spans.least(ttc)),
        "ttc_ok": ~survey.spans.any(low),
        "low_ttc_share": survey.spans.mean(low, np.ones(len(low), bool)),
    }
