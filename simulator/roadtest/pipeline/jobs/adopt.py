"""Taking over the scores that were made while driving, if still current. This needs no heavy import."""

from roadtest.files import write_whole
from roadtest.pipeline.keys import Keys
from roadtest.pipeline.plan import Behaviour, Candidate, Plan
from roadtest.pipeline.records import Driven, read_record


def adopt_scores(plan: Plan, candidate: Candidate, behaviour: Behaviour, shard: int) -> bool:
    layout, job = plan.layout, (candidate.folder, behaviour.folder, shard)
    current = read_record(layout.driven(*job, "json"), Driven).scoring == Keys(plan).scoring(candidate)
    if current:
        write_whole(layout.scored(*job), layout.driven(*job, "parquet").read_bytes())
    return current
