"""The search for breaking changes, in a warm process."""

from collections.abc import Iterator

from benchmarks.figures import Figure, least_seconds
from benchmarks.workloads import Workload
from benchmarks.yardsticks import y_seconds
from roadtest import Scene, load_policy
from roadtest.driving.waves import Options
from roadtest.engine.rules import Rules
from roadtest.judging.thresholds import Thresholds
from roadtest.scenes.repair import repaired
from roadtest.stress.search import smallest_break
from roadtest.stress.settings import Stress
from roadtest.stress.trials import Tester


def measure(work: Workload) -> Iterator[Figure]:
    """The generated workload's random network passes next to nothing, so a baseline stands in for it."""
    policy = load_policy(work.checkpoint if work.name == "real" else "log_replay").prepared(Rules(), 1)
    tester = Tester(policy, Rules(), Options(), Thresholds())
    plain = tester.drive({path: repaired(Scene.load(path).thinned()) for path in work.scenes}).values()
    passed = [trial for trial in plain if trial.passed]
    seconds = least_seconds(
        lambda: [smallest_break(tester, trial, Stress().budget, True) for trial in passed]
    )
    measured = f"{seconds:.2f} s for {len(passed)}"
    yield Figure("`stress`, 10 passed scenes", 10 * seconds / len(passed) / y_seconds(), "Y", 1, measured)
