"""The rows of episodes.parquet: what the judge makes of rollouts that were driven under some rules."""

import math
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np
import pyarrow as pa

from roadtest.driving.external.columns import as_external
from roadtest.driving.habits import action_habits
from roadtest.driving.loop import run_episodes
from roadtest.driving.waves import Options
from roadtest.engine.conditions import PLAIN
from roadtest.engine.participants import choose_participants, only_controlled
from roadtest.engine.preparation import within_protocol
from roadtest.engine.protocols import EXTERNAL
from roadtest.engine.rules import Rules
from roadtest.judging.judge import judge, judge_natively
from roadtest.judging.rollouts import Rollouts
from roadtest.judging.subjects import Task, human_rollouts
from roadtest.judging.thresholds import Thresholds
from roadtest.policies.baselines import Baseline
from roadtest.scenes.scene import Scene


def episode_rows(rollouts: Rollouts, rules: Rules, thresholds: Thresholds) -> pa.Table:
    """One row for each scored track."""
    return episode_rows_of_each([rollouts], rules, thresholds)[0]


def episode_rows_of_each(parts: Sequence[Rollouts], rules: Rules, thresholds: Thresholds) -> list[pa.Table]:
    """For several policies' drives of the same scenes, at the cost of judging the human once."""
    rollouts = parts[0] if len(parts) == 1 else Rollouts.together(parts)
    if rules.protocol.native_metrics:
        scenes = [within_protocol(scene, rules) for scene in rollouts.scenes]
        judged = judge_natively(replace(rollouts, scenes=scenes), thresholds)
    else:
        scenes = [_with_only_participants(scene, rules) for scene in rollouts.scenes]
        judged = judge(replace(rollouts, scenes=scenes), thresholds, _task(rules))
    if rules.protocol is EXTERNAL:
        judged = as_external(judged, rollouts)
    judged |= action_habits(rollouts, rules.interface)
    columns = {"protocol": pa.repeat(rules.protocol_name, len(rollouts.scored))}
    for name, values in judged.items():
        kind = pa.string() if values.dtype == object else None
        columns[name] = pa.array(np.ma.getdata(values), kind, mask=np.ma.getmaskarray(values))
    columns["condition"] = pa.repeat(
        pa.scalar(str(rules.condition) or None, pa.string()), len(rollouts.scored)
    )
    columns["avoidable"] = _avoidable(rollouts, rules, thresholds)
    table, tables, start = pa.table(columns), [], 0
    for part in parts:
        own, keys = table.slice(start, len(part.scored)), key_columns(part, part.scored)
        tables.append(pa.table([*keys.values(), *own.columns], [*keys, *own.column_names]))
        start += len(own)
    return tables


def human_drives(rollouts: Rollouts, rules: Rules) -> tuple[Rollouts, np.ndarray]:
    """What the `human_` columns measure, and which of those drives belongs to each scored track."""
    return human_rollouts(rollouts, _task(rules))


def key_columns(rollouts: Rollouts, tracks: np.ndarray) -> dict[str, pa.Array]:
    names = pa.array([scene.name for scene in rollouts.scenes], pa.string())
    return {
        "scene": names.take(pa.array(tracks["scene"])),
        "episode": pa.array(tracks["episode"]),
        "agent": pa.array(tracks["agent"]),
    }


def labelled(table: pa.Table, policy: str, behaviour: str) -> pa.Table:
    """With the two columns that every published row starts with."""
    table = table.add_column(0, "behaviour", pa.repeat(behaviour, len(table)))
    return table.add_column(0, "policy", pa.repeat(policy, len(table)))


def _avoidable(rollouts: Rollouts, rules: Rules, thresholds: Thresholds) -> pa.Array:
    """Whether the careful driver succeeds in each scored track's place. The scenes are already changed."""
    if not rules.condition:
        return pa.nulls(len(rollouts.scored), pa.bool_())
    scenes, succeeds = [scene.thinned() for scene in rollouts.scenes], {}
    place = {id(scene): index for index, scene in enumerate(scenes)}
    # It neither observes nor acts as a policy does, so the rest of the condition could not reach it.
    rules, options = msgspec.structs.replace(rules, condition=PLAIN), Options(seed=rules.condition_seed)
    for driven, *_ in run_episodes(scenes, Baseline("careful"), rules, options, lambda *_: None):
        outcomes = episode_rows(driven, rules, thresholds)["success"].to_pylist()
        for (scene, agent), success in zip(driven.scored[["scene", "agent"]].tolist(), outcomes, strict=True):
            succeeds[place[id(driven.scenes[scene])], agent] = success
    owners = [
        (place[id(scenes[scene])], agent) for scene, agent in rollouts.scored[["scene", "agent"]].tolist()
    ]
    return pa.array([succeeds.get(owner) for owner in owners], pa.bool_())


def _task(rules: Rules) -> Task:
    values = rules.values
    # drive-2.0 has no lowest speed at the goal, and a negative highest one turns both off.
    slowest, fastest = values.min_goal_speed or -math.inf, values.max_goal_speed
    speeds = (slowest, fastest) if fastest >= 0 else Task.goal_speeds
    return Task(values.goal_radius, speeds, values.episode_length - 1)


def _with_only_participants(scene: Scene, rules: Rules) -> Scene:
    """Nobody is blamed for hitting an object that was left out of the world."""
    if not only_controlled(rules):
        return scene
    objects = scene.objects.copy()
    absent = np.setdiff1d(np.arange(len(objects)), choose_participants(scene, rules).objects)
    objects["valid"][absent] = 0
    return replace(scene, objects=objects)
