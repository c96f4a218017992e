import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.browsers import PROGRAMS, find_browser, launch
from report.driven import drive_results, reported
from sharing import made_once

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    path = find_browser(request.param)
    if path is None:
        pytest.skip(f"{request.param} is not on PATH")
    with sync_playwright() as playwright:
        yield launch(playwright, request.param, path)


@pytest.fixture
def visit(browser):
    """Opens a report from file://, offline. A console message or a request beyond its folder is a fault."""
    context, faults = browser.new_context(offline=True, reduced_motion="reduce"), []

    def open_report(folder, query="", width=1280, height=800):
        page, root = context.new_page(), folder.as_uri() + "/"
        page.set_viewport_size({"width": width, "height": height})
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: request.url.startswith(root) or faults.append(request.url))
        page.goto(f"{root}index.html{query}")
        page.wait_for_selector("#headline h3")
        return page

    open_report.faults = faults
    yield open_report
    context.close()
    assert faults == []


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The report of `driven.DRIVERS`, moved away from results that no longer exist."""

    def make(laptop):
        results = tmp_path_factory.mktemp("results")
        shutil.move(reported(drive_results(results)), laptop / "report")
        shutil.rmtree(results)

    return made_once(tmp_path_factory, "a laptop #1", make) / "report"
