"""Sending what is new to Weights & Biases and TensorBoard."""

from roadtest.files import write_whole
from roadtest.pipeline.plan import Plan
from roadtest.report.trackers import track


def send(plan: Plan) -> None:
    track(plan.layout.results, plan.settings.track)
    write_whole(plan.layout.done("track"), "")
