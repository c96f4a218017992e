"""What test_c.py runs under the sanitizers. Prints the names of the kernels that were called."""

import pickle
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

from kernels import cases
from roadtest.errors import SceneError
from roadtest.kernels import use_backend
from roadtest.kernels.c import binding
from roadtest.kernels.network import lstm_gates
from roadtest.scenes.formats import pufferdrive_map
from roadtest.scenes.limits import within_limits


def read_damaged(content):
    rng = np.random.default_rng(0)
    for _ in range(300):
        words = np.frombuffer(content, np.int32).copy()
        words[-rng.integers(1, 2000, 20)] = rng.choice([-1, 0, 2**31 - 1, -(2**31), 1000], 20)
        with suppress(SceneError):
            within_limits(pufferdrive_map.decode(words[: rng.choice([len(words), len(words) - 5])].tobytes()))


def main(task):
    use_backend("c")
    if task == "overrun":
        lstm_gates(np.zeros((1, 1024), np.float32), np.zeros((2, 512), np.float32))
        return
    short, long_policies = pickle.loads(Path(task).read_bytes())
    for case in short:
        maps, _ = cases.run(case)
    for policy in long_policies:
        cases.run_long(policy)
    read_damaged(maps[0])


def announcing(bind):
    def bound(declared, file):
        print(declared.__name__)
        return bind(declared, file)

    return bound


if __name__ == "__main__":
    binding.bind = announcing(binding.bind)
    main(sys.argv[1])
