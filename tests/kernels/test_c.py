"""The C sources: their generated headers, and their memory safety."""

import ctypes
import os
import pickle
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from kernels import cases
from roadtest.engine.dialects import Interface
from roadtest.engine.rules import Rules
from roadtest.kernels import network as declared
from roadtest.kernels.c import binding
from roadtest.kernels.c.headers import FOLDER, headers
from roadtest.policies import network

FLAGS = "-shared -fPIC -std=c11 -O1 -g1 -ffp-contract=off -Wall -Wextra -Werror"
SANITIZERS = "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"


def test_the_generated_headers_are_current():
    stored = {path: path.read_text() for path in FOLDER.glob("*_layout.h")}
    assert stored == headers(), "run `python -m roadtest.kernels.c.headers`"


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
@pytest.mark.parametrize("bits", [0, 256] if platform.machine() == "x86_64" else [0])
def test_the_networks_builds_for_narrower_processors_agree_with_numba(bits, tmp_path, monkeypatch):
    policy, rng = cases.network(Interface(), 0, width=40, hidden=40), np.random.default_rng(0)
    inputs = rng.uniform(0, 3, (11, Rules().observation_size)), rng.uniform(-1, 1, (11, policy.state_size))
    expected = policy.act(*inputs)

    sources = FOLDER.glob("network*.c")
    subprocess.run(
        ["gcc", *FLAGS.split(), f"-DWIDEST={bits}", *sources, "-lm", "-o", tmp_path / "n.so"], check=True
    )
    monkeypatch.setattr(binding, "_LIBRARY", ctypes.CDLL(str(tmp_path / "n.so")))
    for name in ("encode", "dense", "lstm_gates"):
        monkeypatch.setattr(network, name, binding.bind(getattr(declared, name), "network"))
    found = policy.act(*inputs)
    # Portable C may round each product, where numba fuses it with its sum.
    for name in ("logits", "value", "state"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), 0, 0 if bits else 1e-5)


@pytest.fixture(scope="module")
def sanitized(tmp_path_factory):
    """A function that runs sanitized.py on a library built with the sanitizers."""
    try:
        runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    except FileNotFoundError:
        runtime = ""
    if not Path(runtime).is_absolute():
        pytest.skip("gcc with its sanitizers is not installed")
    library = tmp_path_factory.mktemp("sanitized") / "library.so"
    command = ["gcc", *FLAGS.split(), *SANITIZERS.split(), *FOLDER.glob("*.c"), "-lm", "-o", library]
    subprocess.run(command, check=True)

    def run(task, **variables):
        variables |= {"ROADTEST_C_LIBRARY": library, "LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0"}
        return subprocess.run(
            [sys.executable, "-m", "kernels.sanitized", task],
            cwd=Path(__file__).parents[1],
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )

    return run


def test_every_kernel_is_clean_under_address_and_undefined_behaviour_sanitizers(sanitized, tmp_path):
    short = [cases.case(number) for number in range(cases.COUNT)]
    (tmp_path / "cases").write_bytes(pickle.dumps((short, cases.long_policies())))
    finished = sanitized(tmp_path / "cases")
    assert (finished.returncode, finished.stderr) == (0, "")
    assert set(finished.stdout.split()) == set(re.findall(r" rt_(\w+)\(", "".join(headers().values())))

    # The sanitizers were watching: an array that is too short does not get past them.
    assert "AddressSanitizer: heap-buffer-overflow" in sanitized("overrun").stderr
