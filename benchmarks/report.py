"""The HTML report of very many scenes and checkpoints, from made-up episodes: writing it, and opening it."""

import multiprocessing
import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.browsers import PROGRAMS, find_browser, launch
from benchmarks.figures import REPEATS, Figure, least_seconds
from benchmarks.made_up import policy_name, write_tables
from benchmarks.workloads import Workload
from benchmarks.yardsticks import y_seconds
from roadtest.report.settings import Report
from roadtest.report.site import write_report
from roadtest.results.reader import Reader

SCENES, CHECKPOINTS = 100_000, 500
# The page's own clock, once the verdict, the curves and the scene table have all been drawn.
_DRAWN = """() => new Promise(function look(resolve) {
    const parts = ["#headline h3", "#charts svg", "#scene-table tbody tr"];
    const drawn = parts.every((part) => document.querySelector(part));
    const stop = () => resolve(performance.now() / 1000);
    requestAnimationFrame(() => (drawn ? setTimeout(stop) : look(resolve)));
})"""


def measure(work: Workload) -> Iterator[Figure]:
    if work.name != "generated":  # only the number of rows matters
        return
    results = work.folder / "large-report"
    write_tables(results, SCENES, CHECKPOINTS)
    yield from writing(results)
    yield from opening(results)


def writing(results: Path) -> Iterator[Figure]:
    # A child of the fork server does not start with this process's memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        seconds, megabytes = pool.submit(_write, results).result()
    size = sum(path.stat().st_size for path in (results / "report").rglob("*")) / 1e6
    yield Figure(
        "Writing the report, 100,000 × 500", seconds / y_seconds(), "Y", 60, f"{seconds:.0f} s, {size:.0f} MB"
    )
    yield Figure("Its peak memory", megabytes, "MB", 1000, "")


def _write(results: Path) -> tuple[float, float]:
    seconds = least_seconds(lambda: write_report(Reader(results), Report(replays=0)), repeats=1)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def opening(results: Path) -> Iterator[Figure]:
    address = (results / "report/index.html").as_uri()
    pair = f"?policy={policy_name(CHECKPOINTS - 1)}&against=policy:{policy_name(0)}"
    with sync_playwright() as playwright:
        for name in PROGRAMS:
            if path := find_browser(name):
                with launch(playwright, name, path) as browser:
                    yield Figure(f"Opening it in {name}", _opened(browser, address), "s", 2, "by the clock")
                    yield Figure("On a pair that it works out", _opened(browser, address + pair), "s", 4, "")


def _opened(browser: Browser, address: str) -> float:
    times = []
    for _ in range(REPEATS):
        with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
            page = context.new_page()
            page.goto(address)
            times.append(page.evaluate(_DRAWN))
    return min(times)
