"""The report as a reader meets it, in a real browser."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from analysis.made_up import baseline, checkpoint, row
from builders import mover, scene_of
from report.driven import (
    COASTS,
    DRIVERS,
    HURRIES,
    VEERS,
    drive_results,
    far_goal,
    following,
    open_road,
    parked,
    reported,
    road,
)
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env

FEW = {"mixed": [following("follow"), far_goal("late"), open_road("open")]}


def scenes_listed(page):
    return page.locator("#scene-table tbody td:first-child").all_text_contents()


def row_of(page, scene):
    page.fill("[name=search]", scene)
    return page.locator("#scene-table tbody tr").first


def replay(page, scene):
    row_of(page, scene).click()
    expect(page.locator("#replay-title")).to_contain_text(scene)


def picture(page):
    return page.evaluate("document.querySelector('#stage').toDataURL()")


def test_scenes_are_filtered_sorted_and_paged(visit, site):
    page = visit(site)
    status = page.locator("#scene-pager span")
    assert status.text_content() == "1–12 of 28"  # `shared` stands in two classes, and is listed once
    assert all(name.startswith("follow") for name in scenes_listed(page))
    page.click("#scene-pager button:has-text('Next')")
    assert status.text_content() == "13–24 of 28"

    for name, value, found in [
        ("behaviour", "open", 2),
        ("change", "fixed", 12),
        ("change", "changed", 26),
        ("outcome", "collided", 14),
        ("outcome", "success", 14),
        ("outcome", "offroad", 0),
        ("fault", "at_fault_collision", 14),
        ("fault", "not_at_fault_collision", 0),
    ]:
        page.select_option(f"[name={name}]", value)
        assert status.text_content().endswith(f"of {found}" if found else "Nothing matches.")
        page.select_option(f"[name={name}]", index=0)

    page.fill("[name=search]", " FOLLOW_1 ")
    page.click("#scene-table th button:text-is('Scene')")
    assert scenes_listed(page) == ["follow_1", *(f"follow_{k}" for k in range(10, 14))]
    page.fill("[name=search]", "")
    page.click("#scene-table th button:text-is('Scene')")
    assert scenes_listed(page)[:4] == ["shared", "open_0", "late_11", "late_10"]


def test_a_replay_loads_on_demand_and_scrubs_zooms_and_jumps_to_contact(visit, site):
    page = visit(site)
    page.wait_for_selector("#charts svg")
    # Two policies and their outcomes, what changed between them, the scenes, a metric and the excluded.
    assert page.locator("script[src^=data]").count() == 8
    replay(page, "follow_3")
    # The gap of 8 m closes at 1.33 m/s² in 3.5 s.
    assert page.locator("#drivers label").all_text_contents() == [
        "New checkpoint 2Collision with a vehicle at 3.5 s (at fault), reached the goal",
        "Old checkpoint 1Reached the goal",
        "Human As recorded",
    ]
    speed, ttc = page.locator("#traces figcaption small").all()
    pictures = [picture(page)]

    page.fill("#scrub", "30")
    assert page.text_content("#clock") == "3.0 s"
    assert speed.text_content() == "New 12.0 · Old 8.0 · Human 8.0"
    assert re.fullmatch(r"New 0\.[4-6] · Old >3 · Human >3", ttc.text_content())
    pictures.append(picture(page))
    for control in ("#zoom-in", "#contact", "#drivers input >> nth=1"):
        page.click(control)
        pictures.append(picture(page))
    assert len(set(pictures)) == len(pictures)
    assert page.text_content("#clock") == "3.5 s"
    page.press("#stage", "ArrowLeft")
    assert page.text_content("#clock") == "3.4 s"


def test_a_replay_tells_a_first_collision_from_a_later_one_at_fault(visit, tmp_path):
    # Hit from behind by a car that then vanishes, the policy runs into the car ahead.
    cars = [mover(speed=8), mover(x=12, speed=8), mover(x=-8, speed=16, valid=slice(8))]
    drive_results(tmp_path, classes={"a": [scene_of(cars, road(), name="twice")]})
    page = visit(reported(tmp_path))
    replay(page, "twice")
    story = page.locator("#drivers label").first.text_content()
    assert re.search(r"vehicle at 0\.\d s \(not at fault\), another at 3.5 s \(at fault\)", story)
    page.click("#contact")
    page.click("#contact")
    assert page.text_content("#clock") == "3.5 s"


def test_a_replay_plays_pauses_and_leads_to_the_next(visit, site):
    page = visit(site)
    page.click("#first-replay")
    expect(page.locator("#clock")).to_have_text("0.0 s")
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    page.click("#play")
    page.clock.run_for(530)
    page.click("#play")
    page.clock.run_for(500)
    assert page.text_content("#clock") == "0.5 s"
    page.clock.resume()
    page.click("#next-replay")
    expect(page.locator("#replay-title")).to_contain_text(scenes_listed(page)[1])


def test_a_replay_is_paved_up_to_its_edges_only_if_they_keep_the_road_on_their_left(visit, site):
    paved = """(edge) => {
        const [[strip]] = new Roads({ lane: [[0, 0, 50, 0]], edge: [edge] }).underLanes;
        return [-4.5, -5.5].map((y) => $("#stage").getContext("2d").isPointInPath(strip, 25, y));
    }"""
    page = visit(site)
    assert page.evaluate(paved, [0, -5, 50, -5]) == [True, False]
    assert page.evaluate(paved, [50, -5, 0, -5]) == [False, False]


def test_a_link_opens_its_replay_or_says_why_not(visit, site):
    page = visit(site)
    page.select_option("#policy", label="constant_velocity")
    expect(page.locator("#headline h3")).to_contain_text("constant_velocity")
    replay(page, "late_4")
    linked = visit(site, page.get_attribute("#replay-title a", "href"))
    expect(linked.locator("#drivers label").first).to_have_text("Policy constant_velocityMissed the goal")
    assert "late_4" in linked.text_content("#replay-title")
    expect(visit(site, "?policy=gone").locator("#problem")).to_contain_text(
        "gone, which is not in this report"
    )


def test_nothing_overflows_a_phone(visit, site):
    page = visit(site, width=360)
    replay(page, "follow_3")
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth") == 0


def test_a_half_copied_report_says_so(visit, site, tmp_path):
    page = visit(shutil.copytree(site, tmp_path / "report"))
    expect(page.locator("#excluded-table")).to_contain_text("parked")
    page.wait_for_selector("#charts svg")
    shutil.rmtree(tmp_path / "report/data")
    page.click("#first-replay")
    expect(page.locator("#problem")).to_contain_text("copy its whole folder")
    page.close()
    visit.faults[:] = [fault for fault in visit.faults if "ERR_FILE_NOT_FOUND" not in fault]


@pytest.mark.parametrize("name", ['</script><b id="odd">&amp; {{ index }} "é\u2028', "__proto__"])
def test_names_stay_text(visit, tmp_path, name):
    drivers = {checkpoint(1, name, group=name): COASTS, checkpoint(2, name, group=name): HURRIES}
    drive_results(tmp_path, drivers, {name: [following(name), parked(f"{name}!")]})
    page = visit(reported(tmp_path, title=name))
    page.click("#first-replay")
    page.wait_for_selector("#traces svg")
    page.wait_for_selector("#excluded-table td")
    page.select_option("#lines", "groups")
    for part in (
        "title",
        "verdicts",
        "verdict .menu",
        "legend",
        "charts",
        "scene-table",
        "replay-title",
        "excluded",
    ):
        assert name in page.text_content(f"#{part}")
    assert page.locator("#odd").count() == 0
    linked = visit(tmp_path / "report", page.get_attribute("#replay-title a", "href"))
    expect(linked.locator("#drivers")).to_contain_text("Collision")


def test_before_the_first_checkpoint_the_baselines_are_shown(visit, tmp_path):
    baselines = {info: driver for info, driver in DRIVERS.items() if info.kind == "baseline"}
    page = visit(reported(drive_results(tmp_path, baselines, FEW)))
    assert "There is no checkpoint yet" in page.text_content("#headline")
    expect(page.locator("#charts .ranking").first).to_contain_text("constant_velocity")
    replay(page, "late")
    assert page.locator("#drivers b").all_text_contents() == ["Policy", "Human"]


def test_a_lone_checkpoint_is_compared_only_with_a_reference(visit, tmp_path):
    drivers = {checkpoint(5): VEERS, baseline("constant_velocity"): "constant_velocity"}
    page = visit(reported(drive_results(tmp_path / "alone", drivers, FEW, reference="later")))
    assert page.text_content("#headline h3") == "run/model_000005 succeeds in 0.0% of 3 scenes"
    assert "The reference later is not among these results." in page.text_content("#verdict-note")
    assert page.locator("[name=change]").is_hidden()

    page = visit(reported(drive_results(tmp_path / "paired", drivers, FEW, reference="constant_velocity")))
    assert "Of 3 scenes, 2 broke and 0 were fixed." in page.text_content("#headline")
    replay(page, "open")
    assert page.text_content("#contact") == "Jump to off-road"
    assert "Old constant_velocity" in page.text_content("#drivers")


@pytest.mark.parametrize("protocol", ["pufferdrive", "pufferdrive-release"])
def test_pufferdrive_protocols_show_their_score_and_no_fault(visit, tmp_path, protocol):
    page = visit(reported(drive_results(tmp_path, classes=FEW, rules=Rules(protocol))))
    assert page.locator("#verdicts th.metric").all_text_contents() == ["PufferDrive score", "Success"]
    assert page.locator("[name=fault]").is_hidden()
    assert "Collision" in row_of(page, "follow").text_content()
    replay(page, "follow")
    page.click("#contact")
    scored = row(tmp_path, "episodes", scene="follow", checkpoint_step=2)
    assert page.text_content("#clock") == f"{scored['collision_step'] / 10} s"


def test_in_self_play_the_replay_follows_the_agent_that_broke(visit, tmp_path):
    cars = [mover(x=1100, speed=5), mover(x=1000, speed=8), mover(x=1012, speed=8)]
    cars[2]["expert"] = 1
    rules = Rules(env=Env(control_mode="control_vehicles"))
    drive_results(tmp_path, classes={"a": [scene_of(cars, road(), name="three")]}, rules=rules, episodes=2)
    page = visit(reported(tmp_path))
    assert "Collision2 of 4" in row_of(page, "three").text_content()
    replay(page, "three")
    assert "episode 0, agent 1" in page.text_content("#replay-title")
    page.click("#fit")
    page.fill("#scrub", "20")
    page.click("#zoom-out")
    page.click("#zoom-out")
    before = picture(page)
    page.select_option("#traffic", "Human")
    assert picture(page) != before
