"""The rows of episodes.parquet, from trajectories."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from roadtest.engine.cast import cast
from roadtest.engine.rules import Rules
from roadtest.evaluation.metrics import measure, returns
from roadtest.evaluation.rollouts import Rollouts
from roadtest.evaluation.thresholds import Thresholds
from roadtest.kernels.tracks import COLLISION
from roadtest.scenes.scene import Scene


@dataclass(frozen=True)
class Labels:
    """What all the rows of one job share."""

    policy: str
    behaviour: str
    run: str | None = None
    checkpoint_step: int | None = None


def key_columns(labels: Labels, rollouts: Rollouts, tracks: np.ndarray) -> dict[str, pa.Array]:
    names = pa.array([scene.name for scene in rollouts.scenes], pa.string())
    return {
        "policy": pa.repeat(labels.policy, len(tracks)),
        "behaviour": pa.repeat(labels.behaviour, len(tracks)),
        "scene": names.take(pa.array(tracks["scene"])),
        "episode": pa.array(tracks["episode"]),
        "agent": pa.array(tracks["agent"]),
    }


def episode_rows(
    rollouts: Rollouts,
    verdicts: Mapping[str, np.ndarray],
    labels: Labels,
    rules: Rules,
    thresholds: Thresholds,
    hashes: Mapping[str, str],
) -> pa.Table:
    """One row for each scored track. `hashes` maps scene names to those of their content."""
    tracks = rollouts.tracks[rollouts.tracks["scored"] != 0]
    columns = key_columns(labels, rollouts, tracks)
    scene_hashes = pa.array([hashes.get(scene.name) for scene in rollouts.scenes], pa.string())
    columns |= {
        "protocol": pa.repeat(rules.protocol, len(tracks)),
        "run": pa.repeat(pa.scalar(labels.run, pa.string()), len(tracks)),
        "checkpoint_step": pa.repeat(pa.scalar(labels.checkpoint_step, pa.int64()), len(tracks)),
        "scene_hash": scene_hashes.take(pa.array(tracks["scene"])),
    }
    if rules.full:
        judged = _as_we_judge(rollouts, rules, thresholds)
    else:
        judged = _as_pufferdrive_judges(rollouts, tracks, verdicts)
    for name, values in (returns(rollouts, thresholds) | judged).items():
        kind = pa.string() if values.dtype == object else None
        columns[name] = pa.array(np.ma.getdata(values), kind, mask=np.ma.getmaskarray(values))
    return pa.table(columns)


def _as_we_judge(rollouts: Rollouts, rules: Rules, thresholds: Thresholds) -> dict[str, np.ndarray]:
    values = rules.values
    if values["init_mode"] == "create_only_controlled":
        rollouts = replace(rollouts, scenes=[_with_only_its_cast(scene, rules) for scene in rollouts.scenes])
    # drive-2.0 has no lowest speed at the goal, and a negative highest one turns both off.
    slowest, fastest = values["min_goal_speed"] or -np.inf, values["max_goal_speed"]
    return measure(
        rollouts,
        thresholds,
        values["goal_radius"],
        goal_speeds=(slowest, fastest) if fastest >= 0 else (-np.inf, np.inf),
        last_step=values["episode_length"] - 1,
    )


def _with_only_its_cast(scene: Scene, rules: Rules) -> Scene:
    """Nobody is blamed for hitting an object that was left out of the world."""
    objects = scene.objects.copy()
    objects["valid"][np.setdiff1d(np.arange(len(objects)), cast(scene, rules).objects)] = 0
    return replace(scene, objects=objects)


def _as_pufferdrive_judges(
    rollouts: Rollouts, tracks: np.ndarray, verdicts: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    steps, first, end = rollouts.steps, tracks["first"], tracks["first"] + tracks["count"]
    arrivals = np.concatenate([[0], np.cumsum(steps["at_goal"])])
    reached = arrivals[end] > arrivals[first]
    collided, offroad = (
        np.asarray(verdicts.get(f"pd_{name}_rate", [])) > 0 for name in ("collision", "offroad")
    )
    # Contact in the starting frame is shown to the policy, but not counted.
    hits = np.append(np.flatnonzero(steps["contact"] == COLLISION), len(steps))
    first_hit = hits[np.searchsorted(hits, first + 1)]
    return {
        "goal_reached": reached,
        "collided": collided,
        "collision_step": np.ma.array(
            np.append(steps["step"], np.int32(0))[first_hit], mask=first_hit >= end
        ),
        "collided_with": np.ma.array(verdicts.get("collided_with", []), np.int32, mask=~collided),
        "offroad": offroad,
        "success": reached & ~collided & ~offroad,
    } | {name: np.asarray(values, np.float64) for name, values in verdicts.items() if name.startswith("pd_")}
