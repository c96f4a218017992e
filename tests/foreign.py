"""Trajectories as another simulator would hand them over."""

import numpy as np
import pandas as pd
import pyarrow as pa

from roadtest import load_policy
from roadtest.driving.loop import run_episodes
from roadtest.driving.waves import Options
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.results.rollout_files import step_table
from roadtest.scenes.repair import repaired

FIVE = ["scene", "step", "x", "y", "heading"]


def driven(scenes, policy, **env):
    """Our own rollouts under `full`, with all their columns."""
    policy, tables = load_policy(policy), []
    rules = Rules(interface=policy.interface, env=Env(**env))
    for recording in run_episodes(map(repaired, scenes), policy, rules, Options(), lambda *_: None):
        names = pa.array([scene.name for scene in recording.rollouts.scenes])
        tables.append(step_table(recording.rollouts, names, scored=True))
    return pa.concat_tables(tables).to_pandas()


def table_of(body, scene="scene", **columns):
    """The five columns of one of `builders`' movers."""
    poses = {name: body[name].astype(float) for name in FIVE[2:]}
    return pd.DataFrame({"scene": scene, "step": np.arange(len(body["x"])), **poses, **columns})
