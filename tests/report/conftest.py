import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from report.driven import drive_results, reported

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium")


@pytest.fixture
def visit(browser):
    """Opens a report from file://, offline. A console message or a request beyond its folder is a fault."""
    context, faults = browser.new_context(offline=True, reduced_motion="reduce"), []

    def open_report(folder, query="", width=1280):
        page, root = context.new_page(), folder.as_uri() + "/"
        page.set_viewport_size({"width": width, "height": 800})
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
    results, laptop = tmp_path_factory.mktemp("results"), tmp_path_factory.mktemp("a laptop #1")
    shutil.move(reported(drive_results(results)), laptop)
    shutil.rmtree(results)
    return laptop / "report"
