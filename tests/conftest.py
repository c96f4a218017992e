import os
from pathlib import Path

import pytest
from hypothesis import settings

from roadtest.kernels import using_backend
from roadtest.scenes.demo import write_demo_scenes
from sharing import made_once

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder that holds scenarios/ and reference/."""
    if not os.environ.get("ROADTEST_DATA"):
        pytest.skip("ROADTEST_DATA is not set, so there are no real scenes or reference traces")
    return Path(os.environ["ROADTEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def demo_scenes(tmp_path_factory):
    return made_once(tmp_path_factory, "demo-scenes", write_demo_scenes)


@pytest.fixture(params=["numba", "c"])
def backend(request):
    with using_backend(request.param):
        yield request.param


def pytest_collection_modifyitems(items):
    """The longest test starts first, so that the others run while it waits."""
    items.sort(key=lambda item: "slurm" not in item.name)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("ROADTEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure here: {report.longrepr}"
    return report
