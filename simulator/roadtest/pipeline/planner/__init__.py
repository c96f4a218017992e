"""The planner: from what is wanted and what is stored, to the jobs that are missing. It changes no file."""

from collections.abc import Collection

from roadtest.pipeline.plan import Job
from roadtest.pipeline.planner.pieces import plan_evaluating, plan_reading, wanted_scenes
from roadtest.pipeline.planner.public_files import plan_publishing
from roadtest.pipeline.planner.schedule import Schedule
from roadtest.pipeline.planner.stress import plan_searching
from roadtest.pipeline.study import Study
from roadtest.results.store import Store

# What --forcerun does again: the pieces with these endings, wherever they were made, and these rules' jobs.
_FORCED_PIECES = {"classify": ".classes", "score": ".rows"}
_FORCED_WITH = {"load": "evaluate", "summarise": "write_tables", "gather_classes": "write_tables"}


def plan_jobs(study: Study, store: Store, cores: int = 1, forced: Collection[str] = ()) -> list[Job]:
    """`store` forgets what the jobs will replace. `forced` are rules whose work is to be done again."""
    rules = {_FORCED_WITH.get(rule, rule) for rule in forced}
    rules |= {"classify", "evaluate"} if "convert" in rules else set()
    rules |= {"score"} if "evaluate" in rules else set()
    store.forget_jobs(lambda rule, _: rule in rules)
    if endings := tuple(ending for rule, ending in _FORCED_PIECES.items() if rule in rules):
        store.forget_pieces(lambda _, name: name.endswith(endings))

    schedule = Schedule(study, store, cores)
    reading = plan_reading(schedule)
    wanted, choosing = wanted_scenes(schedule, reading)
    evaluating = plan_evaluating(schedule, wanted, choosing)
    searching = plan_searching(schedule, wanted, [*choosing, *evaluating])
    plan_publishing(schedule, reading, evaluating, searching)
    return schedule.jobs
