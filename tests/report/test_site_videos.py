"""A scene without a replay leads to its video, or to the command that makes it."""

import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse

from playwright.sync_api import expect

from analysis.made_up import checkpoint
from builders import mover, scene_of
from report.driven import COASTS, HURRIES, drive_results, reported, road
from report.pages import replay, run_as_shown

ODD = "-it's $HOME; é #1%"


def linked_video(page):
    """Not every browser can play H.264, but each must find the file."""
    return Path(unquote(urlparse(page.get_attribute("#video a", "href")).path))


def test_the_command_works_as_shown_and_its_video_is_found_wherever_the_report_is(visit, tmp_path):
    results = tmp_path / "my 'results' #1"
    drivers = {checkpoint(1, "run *"): COASTS, checkpoint(2, "run *"): HURRIES}
    # Two scenes have this name, so the command needs the class.
    classes = {
        name: [scene_of([mover(x=1000, speed=9, goal=(1010, 0))], road(name), name=ODD)]
        for name in ("a", "b&c")
    }
    report = reported(drive_results(results, drivers, classes), replays=1)

    page = visit(report, "?policy=run+*/model_000001&class=b%26c")
    assert page.text_content("#scene-table td.replay") == "Video"
    replay(page, ODD)
    expect(page.locator(".driver li")).to_have_text(["0.9 s Reached the goal"])
    page.click("#video .command button")
    command = page.evaluate("getSelection().toString()")
    assert command == page.text_content("#video .command code")
    video = Path(run_as_shown(command, tmp_path).strip())
    assert video.is_relative_to(results / "videos")
    page.get_by_role("button", name="look again").click()
    assert linked_video(page) == video
    address = page.evaluate("location.search")

    # Beside a replay it is looked for on request. Two policies are shown side by side.
    page = visit(report, "?class=a")
    replay(page, ODD)
    expect(page.locator("#stage")).to_be_visible()
    page.click("#video summary")
    both = page.locator("#video .command code").nth(1).text_content()
    assert both.count("--policy") == 2
    assert (tmp_path / run_as_shown(both, tmp_path).strip()).is_file()

    alone = shutil.copytree(report, tmp_path / "laptop/report")
    assert linked_video(visit(alone, address)) == video
    moved = results.rename(tmp_path / "moved")
    page = visit(moved / "report", address)
    assert linked_video(page) == moved / video.relative_to(results)
    shutil.rmtree(moved / "videos")
    page.reload()
    expect(page.locator("#video .command code")).to_contain_text(f"--results {moved} ")
    expect(visit(alone, address).locator("#video")).to_contain_text("No video was found")

    # Looking for a file is the only way to know that it is missing, and browsers log that.
    looked_for = ("/videos/", "/tables/", "ERR_FILE_NOT_FOUND")
    visit.faults[:] = [fault for fault in visit.faults if not any(part in fault for part in looked_for)]
