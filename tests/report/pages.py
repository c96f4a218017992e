"""Reading and working the scene table and the replay in a browser."""

import os
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

_WORDS = """() => {
    const [context, words] = [$("#stage").getContext("2d"), []];
    context.fillText = (text, x, y) => words.push({ text, x, y });
    $("#traffic").onchange();
    delete context.fillText;
    $("#traffic").onchange();
    return words;
}"""
_PIXELS = """(name) => {
    const [stage, probe] = [$("#stage"), document.createElement("canvas").getContext("2d")];
    probe.fillStyle = getComputedStyle(stage).getPropertyValue(name);
    probe.fillRect(0, 0, 1, 1);
    const pixels = (context, ...size) => new Uint32Array(context.getImageData(0, 0, ...size).data.buffer);
    const [wanted] = pixels(probe, 1, 1);
    const copy = new OffscreenCanvas(stage.width, stage.height).getContext("2d");
    copy.drawImage(stage, 0, 0);
    return pixels(copy, stage.width, stage.height).filter((pixel) => pixel === wanted).length;
}"""


def scenes_listed(page):
    return page.locator("#scene-table tbody td:first-child").all_text_contents()


def row_of(page, scene):
    page.fill("[name=search]", scene)
    return page.locator("#scene-table tbody tr").first


def replay(page, scene):
    row_of(page, scene).locator("td").first.click()
    expect(page.locator("#replay-title")).to_contain_text(scene)


def jumps(page, count):
    """The clock, and the event that the list points to, after each press of the button."""
    stops = []
    for _ in range(count):
        page.click("#contact")
        event = page.text_content("#drivers [aria-current=true]")
        assert event.startswith(page.text_content("#clock"))
        stops.append(event)
    return stops


def picture(page):
    return page.evaluate("document.querySelector('#stage').toDataURL()")


def words_on_map(page):
    return [word["text"] for word in page.evaluate(_WORDS)]


def place_of(page, text):
    return next({"x": word["x"], "y": word["y"]} for word in page.evaluate(_WORDS) if word["text"] == text)


def pixels_of(page, colour):
    """How much of the map is in one of the style sheet's colours."""
    return page.evaluate(_PIXELS, f"--{colour}")


def run_as_shown(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    small = command.replace("roadtest render", "roadtest render --width 320 --height 240", 1)
    return subprocess.check_output(
        ["sh", "-c", small], cwd=folder, env=os.environ | {"PATH": path}, text=True
    )
