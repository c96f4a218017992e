import pytest

from pipeline.project import two_classes


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Read it, but do not change it."""
    project = two_classes(tmp_path_factory.mktemp("finished"))
    project.first_run = project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy of a finished project. Its next run writes the tables again, since they hold absolute paths."""
    return finished.copy(tmp_path / "project")
