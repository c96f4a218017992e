"""Checking a user's simulator, and driving a shard of scenes in it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from roadtest.driving.bridge.checks import Sight, check
from roadtest.driving.bridge.drives import Bridge
from roadtest.driving.bridge.installation import Installation, code_files
from roadtest.driving.bridge.process import Checkpoint, Child
from roadtest.driving.external.rollouts import external_rules
from roadtest.errors import PolicyError
from roadtest.hashing import digest, file_hash
from roadtest.pipeline.jobs import Work, log
from roadtest.pipeline.jobs.extras import ExtraMetrics
from roadtest.pipeline.jobs.loading import PassingFault, checkpoint_file
from roadtest.pipeline.jobs.trajectories import judge_batches
from roadtest.pipeline.study import Driver
from roadtest.results.drives import save_failure
from roadtest.results.records import load, record_pieces, save
from roadtest.results.store import FAULT, SIGHT, piece


def check_simulator(work: Work) -> None:
    """A failure lasts for this evaluation only, since what fixes it may be outside every digest."""
    installation = work.plan.study.policies[work.job.drivers[0].policy].simulator
    assert installation
    work.output.mkdir(parents=True, exist_ok=True)
    try:
        with closing(Child(installation)) as child, _watched(child):
            save(work.output / piece(installation.check_key, SIGHT), check(child))
    except PolicyError as error:
        log.warning("Left out every checkpoint of one simulator: %s", error)
        save_failure(work.output, installation.check_key, str(error), passing=True)
    record_pieces(work.layout, work.output, work.output.name)


def drive_in_simulator(
    work: Work, driver: Driver, keys: list[int], extras: ExtraMetrics, child: Child
) -> None:
    """Writes the same pieces as a policy that is driven here. Raises PolicyError if it cannot drive."""
    study, (checked,) = work.plan.study, work.inputs_from("check_simulator")
    candidate, options, key = study.policies[driver.policy], study.settings.eval, child.installation.check_key
    if (fault := checked / piece(key, FAULT)).exists():  # the check has told the user, once for all
        save_failure(work.output, driver.key, fault.read_text("utf-8"), passing=True)
        return
    sight, rules = (
        load(checked / piece(key, SIGHT), Sight),
        external_rules(candidate.env_for(driver.episode_length)),
    )
    with checkpoint_file(study, candidate) as path, _watched(child):
        checkpoint = Checkpoint(str(path.absolute()), candidate.loader, options.actions == "sample")
        bridge = Bridge(child, sight, checkpoint, rules, options.episodes, options.seed)
        judge_batches(work, driver, keys, extras, rules, bridge.batches)


@contextmanager
def _watched(child: Child) -> Iterator[None]:
    """What it printed goes to the job's log. What it drove counts only if its code is still as planned."""
    try:
        yield
    finally:
        if output := child.output():
            log.info("The simulator printed:\n%s", output)
    if not _is_as_planned(child.installation):
        raise PassingFault(f"the simulator in {child.installation.root} changed during the evaluation")


def _is_as_planned(installation: Installation) -> bool:
    try:
        return digest([file_hash(path) for path in code_files(Path(installation.root))]) == installation.code
    except OSError:
        return False
