"""Drive, store and score as an evaluation job does, then print the process's peak megabytes. Needs Linux."""

import itertools
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from roadtest.engine.rules import Rules
from roadtest.evaluation.episodes import Labels, episode_rows
from roadtest.evaluation.loop import Options, drive
from roadtest.evaluation.rollout_files import rollout_writer
from roadtest.evaluation.thresholds import Thresholds
from roadtest.pipeline.no_pandas import hide_pandas
from roadtest.policies.network import Network
from roadtest.scenes.reading import read_scene


def main(weights: Path, maps: Path, count: int) -> None:
    hide_pandas()
    files = itertools.islice(itertools.cycle(sorted(maps.iterdir())), count)
    scenes = (read_scene(file, name=str(index)) for index, file in enumerate(files))
    policy, labels, rules = Network("policy", dict(np.load(weights))), Labels("policy", "class"), Rules()
    folder, tables = weights.parent, []
    with rollout_writer(folder / "rollouts.parquet", folder / "traffic.parquet", labels, rules) as store:
        for wave in drive(scenes, policy, rules, Options(), lambda *_: None):
            store(wave.rollouts)
            tables.append(episode_rows(wave.rollouts, wave.verdicts, labels, rules, Thresholds(), {}))
    pq.write_table(pa.concat_tables(tables), folder / "episodes.parquet")
    # Not getrusage: its peak includes that of the parent, up to the fork.
    print(int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
