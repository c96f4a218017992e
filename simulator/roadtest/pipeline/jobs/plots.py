"""The plots."""

from roadtest.pipeline.plan import Plan
from roadtest.report.plots import write_plots


def plots(plan: Plan) -> None:
    write_plots(plan.layout.results)
