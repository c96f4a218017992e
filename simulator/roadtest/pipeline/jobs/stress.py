"""Searching some scenes for the smallest change that breaks one policy."""

from collections.abc import Iterator

from roadtest.errors import PolicyError, RoadtestError
from roadtest.pipeline.jobs import Work, log
from roadtest.pipeline.jobs.evaluate import prepared, scenes_to_drive
from roadtest.results.breaks import save_finds
from roadtest.results.packs import Packs
from roadtest.results.store import Store, finish_shard
from roadtest.stress.finds import Find
from roadtest.stress.search import smallest_break
from roadtest.stress.trials import Tester


def stress(work: Work) -> None:
    study, (driver,) = work.plan.study, work.job.drivers
    packs = Packs(work.inputs_from("convert"), study.settings.repairs)
    scenes = scenes_to_drive(work, packs)
    work.output.mkdir(parents=True, exist_ok=True)
    if not Store.read(work.layout, ["evaluate"]).failure(driver.key):
        try:
            tester = Tester(*prepared(work, driver), study.settings.metrics)
            finds = dict(_finds(work, tester, packs, scenes))
            save_finds(work.output, driver.key, study.searching_key, tester.rules, finds)
        except PolicyError as error:
            if study.asked_to_stress:  # or the command would draw its conclusion from the other scenes
                raise RoadtestError(f"{driver.policy} cannot be stressed: {error}") from None
            # In an evaluation, it must not hold up the tables.
            log.warning("%s was not stressed in %d scenes: %s", driver.policy, len(scenes), error)
    finish_shard(work.layout, work.output, scenes)


def _finds(work: Work, tester: Tester, packs: Packs, keys: list[int]) -> Iterator[tuple[int, Find | None]]:
    """For each scene that the policy passes."""
    settings = work.plan.study.settings
    for key in work.with_progress([key for key in keys if not packs.entries[key].unreadable]):
        plain = tester.drive({key: packs.scene(key, tester.rules.dialect.name)}).get(key)
        if plain and plain.passed:
            yield key, smallest_break(tester, plain, settings.stress.budget, settings.repairs)
