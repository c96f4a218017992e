"""The HTML report."""

from roadtest.pipeline.plan import Plan
from roadtest.report.site import write_report


def report(plan: Plan) -> None:
    write_report(plan.layout.results, plan.settings.report)
