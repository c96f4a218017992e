"""One policy's summary over all classes."""

from roadtest.analysis.summary import summarise_policy
from roadtest.pipeline.plan import Candidate, Plan
from roadtest.pipeline.records import Driven, Outcome, read_record, write_record


def summarise(plan: Plan, candidate: Candidate) -> None:
    layout, outcome, shards = plan.layout, Outcome(None, {}), []
    for behaviour in plan.scored:
        for shard in range(len(plan.shards(behaviour.scenes))):
            driven = read_record(layout.driven(candidate.folder, behaviour.folder, shard, "json"), Driven)
            outcome.failure = outcome.failure or driven.failure
            outcome.excluded.setdefault(behaviour.name, {}).update(driven.excluded)
            shards.append(layout.scored(candidate.folder, behaviour.folder, shard).absolute())
    record = layout.summarised(candidate.folder)
    # A policy that failed in one shard has no figures at all: the other shards would flatter it.
    if not outcome.failure:
        behaviours = [behaviour.name for behaviour in plan.scored]
        summarise_policy(candidate.info.policy, shards, behaviours, record.parent.absolute())
    write_record(record, outcome)
