"""What is made of the tables. Each job imports only its own libraries."""

from roadtest.pipeline.jobs import Work
from roadtest.results.reader import Reader


def write_plots(work: Work) -> None:
    from roadtest.report import plots

    with work.publishing() as publication:
        plots.write_plots(Reader(work.layout.results))
        publication.add_all(work.layout.plots.rglob("*.png"))


def write_report(work: Work) -> None:
    from roadtest.report import site

    with work.publishing() as publication:
        site.write_report(Reader(work.layout.results), work.plan.study.settings.report)
        publication.add_all(work.layout.report.rglob("[!.]*"))


def track(work: Work) -> None:
    from roadtest.report import trackers

    with work.publishing():
        trackers.track(Reader(work.layout.results), work.plan.study.settings.track)
