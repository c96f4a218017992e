"""What one run of one tracker has been sent."""

import hashlib
import itertools
import math
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from roadtest.analysis.settings import ALL
from roadtest.errors import RoadtestError
from roadtest.files import write_whole

Figures = dict[str, float]  # by tag: <prefix>/<class>/<metric>

# Version 0.1 kept only a digest of each policy's figures, which were these. Never add to them.
_FIRST_METRICS = frozenset(
    """n success driving_score goal_reached collided at_fault_collision not_at_fault_collision vru_collision
    artefact_overlap collided_shrunk collision_severity offroad wrong_way wrong_way_distance progress
    making_progress arrival_time arrival_time_ratio peak_speed peak_speed_ratio min_ttc ttc_ok comfortable
    comfort_share mean_displacement final_displacement straight_line_free success_line_free
    success_line_blocked human_fails min_headway peak_braking_needed lane_change_completed lane_change_gap
    low_ttc_share freezing_share min_obstacle_clearance obstacles_passed min_vru_clearance max_speed_near_vru
    episode_return discounted_return safety_cost steps value_error value_bias pd_score pd_collision_rate
    pd_offroad_rate pd_completion_rate pd_dnf_rate pd_collisions_per_agent pd_offroad_per_agent
    pd_goals_reached_this_episode pd_goals_sampled_this_episode pd_goal_attempts pd_lane_alignment_rate
    pd_speed_at_goal pd_episode_length pd_episode_return pd_lane_center_rate pd_comfort_violation_count
    pd_velocity_progress_sum pd_avg_speed_per_agent pd_distance pd_distance_without_collision
    pd_avg_distance_per_infraction pd_max_observation_distance pd_observation_coverage
    pd_partner_obs_coverage""".split()  # noqa: SIM905
)
_MOST_GUESSES = 2**14


class Sent(msgspec.Struct, omit_defaults=True):
    step: int
    figures: Figures = {}
    videos: dict[str, list[str]] = {}  # the scenes of each class, in the order of their tags
    digest: str | None = None  # in place of `figures`, from version 0.1


class Ledger(msgspec.Struct):
    id: str = msgspec.field(default_factory=lambda: uuid.uuid4().hex[:12])
    policies: dict[str, Sent] = {}
    judging: tuple[int, bool] = (1, False)  # the score's version, and whether the logs were repaired

    @classmethod
    def read(cls, path: Path) -> "Ledger":
        try:
            return msgspec.json.decode(path.read_bytes(), type=cls)
        except FileNotFoundError:
            return cls()
        except msgspec.DecodeError as error:
            raise RoadtestError(f"{path} is damaged ({error}). Delete it to log its run again.") from None

    def save(self, path: Path) -> None:
        write_whole(path, msgspec.json.encode(self))

    def agrees_with(self, now: Mapping[str, Sent]) -> bool:
        """Whether all that was sent still holds. Further metrics and classes contradict nothing."""
        classes: tuple[str, ...] = ()
        for policy, sent in self.policies.items():
            if not (current := now.get(policy)):
                continue
            # Agent steps come from the run's mean pace so far, which can drift a little as it trains.
            if not math.isclose(current.step, sent.step, rel_tol=0.01):
                return False
            if sent.digest and not (classes := _recover_figures(sent, current.figures, classes)):
                return False
            for tag, value in sent.figures.items():
                if not math.isclose(current.figures.get(tag, value), value, rel_tol=1e-9):
                    return False
        return True


def short_digest(*parts: object) -> str:
    """Names ledgers, so it cannot change."""
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:20]


def _recover_figures(sent: Sent, figures: Figures, likely: tuple[str, ...]) -> tuple[str, ...]:
    """Find those of today's figures that give its digest. Returns their classes, or none if none do."""
    by_class: dict[str, list[tuple[str, float]]] = {}
    for tag, value in sorted(figures.items()):
        _, behaviour, metric = tag.split("/", 2)
        if metric in _FIRST_METRICS:
            by_class.setdefault(behaviour, []).append((tag, value))
    for classes in itertools.chain([likely], itertools.islice(_subsets(list(by_class)), _MOST_GUESSES)):
        items = [item for behaviour, own in by_class.items() if behaviour in classes for item in own]
        if short_digest(items) == sent.digest:
            sent.figures, sent.digest = dict(items), None
            return classes
    return ()


def _subsets(classes: list[str]) -> Iterator[tuple[str, ...]]:
    """The largest first. Each has `all`."""
    optional = [name for name in classes if name != ALL]
    for size in reversed(range(len(optional) + 1)):
        for chosen in itertools.combinations(optional, size):
            yield ALL, *chosen
