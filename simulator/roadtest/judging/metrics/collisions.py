"""Collisions, whose fault they were, and how near one came."""

import numpy as np

from roadtest.judging.measurements import Measurements, shared
from roadtest.judging.spans import finite, only, words

# In the order of the constants in kernels/judging.py.
COLLISION_TYPES = ("artefact", "stopped_ego", "stopped_other", "rear", "front", "side")


def collided(measured: Measurements) -> np.ndarray:
    return measured.records["collision_step"] >= 0


def collision_step(measured: Measurements) -> np.ndarray:
    return only(measured.records["collision_step"], collided(measured))


def collided_with(measured: Measurements) -> np.ndarray:
    return only(measured.records["collided_with"], collided(measured))


def collision_type(measured: Measurements) -> np.ndarray:
    return words(COLLISION_TYPES, measured.records["collision_type"])


def collided_shrunk(measured: Measurements) -> np.ndarray:
    return measured.records["collided_shrunk"] != 0


def at_fault(measured: Measurements) -> np.ndarray:
    return measured.records["at_fault_step"] >= 0


def at_fault_step(measured: Measurements) -> np.ndarray:
    return only(measured.records["at_fault_step"], at_fault(measured))


def not_at_fault(measured: Measurements) -> np.ndarray:
    return measured.records["not_at_fault"] != 0


def with_vru(measured: Measurements) -> np.ndarray:
    return measured.records["vru_collision"] != 0


def artefact(measured: Measurements) -> np.ndarray:
    return measured.records["artefact"] != 0


def severity(measured: Measurements) -> np.ndarray:
    return finite(measured.records["severity"])


def min_ttc(measured: Measurements) -> np.ndarray:
    return finite(measured.spans.least(measured.poses["ttc"]))


def ttc_ok(measured: Measurements) -> np.ndarray:
    return ~measured.spans.any(_low_ttc(measured))


def low_ttc_share(measured: Measurements) -> np.ndarray:
    return measured.spans.mean(_low_ttc(measured), np.ones(len(measured.poses), bool))


@shared
def _low_ttc(measured: Measurements) -> np.ndarray:
    return measured.poses["ttc"] <= measured.thresholds.ttc_bound
