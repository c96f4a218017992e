"""Choosing a backend, and numba's cache, in fresh processes on a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import roadtest
from roadtest.errors import SettingsError
from roadtest.kernels import backend_name, use_backend, using_backend
from roadtest.kernels.maps import thin_lines

# It calls the kernel that is quickest to compile, twice.
SCRIPT = """
import sys
import numpy as np
from roadtest.kernels import backend_name, use_backend
from roadtest.kernels.maps import thin_lines

use_backend(sys.argv[1])
for _ in range(2):
    kept = thin_lines(np.arange(30.0).reshape(10, 3), np.int32([10]), np.int32([1]), 0.1, 1e6, 1)
print("result:", backend_name(), kept)
"""


class Installation:
    def __init__(self, folder):
        self.folder, self.kernels = folder, folder / "roadtest/kernels"
        shutil.copytree(Path(roadtest.__file__).parent, folder / "roadtest")
        self.env = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "NUMBA_DEBUG_CACHE": "1"}

    def remove_numba(self):
        (self.folder / "numba.py").write_text("raise ImportError('numba is not here')")

    def forget_own_build(self):
        self.env.pop("ROADTEST_C_LIBRARY", None)

    def start(self, backend="auto"):
        return subprocess.Popen(
            [sys.executable, "-c", SCRIPT, backend],
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, backend="auto"):
        return self.start(backend).communicate()[0]


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path)


def test_without_numba_auto_takes_c_and_says_so_once(installation):
    installation.remove_numba()
    assert installation.run() == "numba cannot be imported, so the C kernels are used.\nresult: c 2\n"
    assert installation.run("c") == "result: c 2\n"
    assert installation.run("numba").endswith("run `pip install numba` (numba is not here).\n")


def test_with_neither_backend_the_error_says_how_to_get_one(installation):
    installation.remove_numba()
    installation.forget_own_build()
    for library in installation.kernels.glob("c/library.*"):
        library.unlink()
    message = installation.run().splitlines()[-1]
    assert "run `pip install numba`" in message
    assert "install a C compiler and reinstall roadtest" in message
    assert "the C library was not built" in message


def test_a_c_library_older_than_its_sources_is_refused(installation):
    if own_build := installation.env.get("ROADTEST_C_LIBRARY"):
        shutil.copy(own_build, installation.kernels / "c/library.so")
    installation.forget_own_build()
    with (installation.kernels / "c/geometry.h").open("a") as source:
        source.write("/* edited */\n")
    assert "the C library is older than its sources" in installation.run("c")


def test_jobs_that_start_cold_together_compile_once_until_a_kernel_file_is_edited(installation):
    def compiled(output):
        assert output.endswith("result: numba 2\n"), output
        assert ("data saved" in output) != ("data loaded" in output)
        return "data saved" in output

    jobs = [installation.start() for _ in range(3)]
    assert sorted(compiled(job.communicate()[0]) for job in jobs) == [False, False, True]

    # numba by itself watches only the file that holds the kernel.
    with (installation.kernels / "numba/jit.py").open("a") as source:
        source.write("# edited\n")
    assert compiled(installation.run())


def test_a_cache_folder_that_cannot_be_made_is_reported_and_does_not_stop_a_job(installation):
    (installation.folder / "cache").write_text("a file is in the way")
    assert installation.run().endswith("Set NUMBA_CACHE_DIR to another folder.\nresult: numba 2\n")


def test_a_backend_holds_for_its_block_and_an_unknown_one_is_refused():
    with using_backend("c"):
        with using_backend(None):
            assert backend_name() == "c"
        with pytest.raises(SettingsError, match="auto, numba or c, not 'cuda'"):
            use_backend("cuda")
    assert backend_name() == "numba"


@pytest.mark.parametrize(
    "points",
    [
        np.zeros((4, 3), np.float32),
        np.zeros((4, 6))[:, ::2],
        np.zeros(12),
        np.frombuffer(bytes(96)).reshape(4, 3),
    ],
    ids=["dtype", "strided", "dimensions", "read-only"],
)
def test_an_array_that_a_kernel_would_misread_is_refused(backend, points):
    with pytest.raises(TypeError):
        thin_lines(points, np.int32([4]), np.int32([1]), 0.1, 1e6, 1)
