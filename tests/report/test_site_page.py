"""The report as a reader meets it, in headless Chromium."""

import dataclasses
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from analysis.made_up import baseline, checkpoint, episodes, make_results, passing, row, write_rows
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


def history(results, policies, **compare):
    """The report of made-up episodes in scenes that are gone, as if they were kept history."""
    make_results(results, policies, **compare)
    return reported(results)


def picture(page):
    return page.evaluate("document.querySelector('#stage').toDataURL()")


def test_the_verdict_names_the_classes_that_changed(visit, site):
    page = visit(site)
    headline = "Checkpoint 2 is worse than checkpoint 1 overall and in follow, but better in late"
    assert page.text_content("#headline h3") == headline
    assert "Of 28 scenes, 14 broke and 12 were fixed." in page.text_content("#headline p")
    assert page.locator("#verdicts td[data-label=Success] .chip").all_text_contents() == [
        *("Can’t tell", "▼ Worse", "▲ Better", "Can’t tell")
    ]
    assert "100% → 6.7%" in page.locator("#verdicts tbody tr").nth(1).text_content()

    page.click("#moved div:has-text('Also worse') button.link")
    page.click("#moved div:has-text('Also worse') button:has-text('At-fault collision')")
    expect(page.locator("#training-note")).to_contain_text("Caused a collision")
    page.get_by_role("button", name="12 fixed").last.click()
    assert sorted(scenes_listed(page)) == sorted(f"late_{k}" for k in range(12))


def test_each_class_has_a_curve_whose_points_choose_a_checkpoint(visit, site):
    page = visit(site)
    expect(page.locator("#charts h3")).to_have_text(["All scenes", "follow", "late", "open"])
    assert page.locator("#legend label").all_text_contents() == ["run", "Human", "constant_velocity"]
    assert page.locator("#charts .band").count() == 4
    figures = page.locator("#charts figure")
    assert [each.locator("text.worse").count() for each in figures.all()] == [1, 1, 0, 0]

    first_point = figures.nth(1).locator(".dot").first
    first_point.hover()
    expect(page.locator("#tooltip")).to_contain_text("run, checkpoint 1")
    first_point.click()
    expect(page.locator("#headline h3")).to_have_text("run/model_000001 succeeds in 57.1% of 28 scenes")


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
    assert page.locator("script[src^=data]").count() == 5  # two policies, the scenes, a metric, the excluded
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
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_half_copied_report_says_so(visit, site, tmp_path):
    page = visit(shutil.copytree(site, tmp_path / "report"))
    expect(page.locator("#excluded-table")).to_contain_text("parked")
    page.wait_for_selector("#charts svg")
    shutil.rmtree(tmp_path / "report/data")
    page.click("#first-replay")
    expect(page.locator("#problem")).to_contain_text("copy its whole folder")
    page.close()
    visit.faults[:] = [fault for fault in visit.faults if "ERR_FILE_NOT_FOUND" not in fault]


def test_the_record_tells_what_was_left_out_and_assumed(visit, tmp_path):
    noted = [
        dataclasses.replace(open_road(name), notes=("read as degrees", f"{name} is long")) for name in "xy"
    ]
    drive_results(tmp_path, {checkpoint(1, sha256="ab" * 32): COASTS}, {"a": noted})
    excluded = [
        {"behaviour": "a", "scene": "z", "reason": "no car"},
        {"policy": "run/2", "reason": "cut short"},
    ]
    write_rows(tmp_path, "excluded", excluded)
    page = visit(reported(tmp_path))
    expect(page.locator("#unscored")).to_have_text("Could not be evaluated: run/2. See why")
    assert page.text_content("#excluded-title") == "Left out: 1 scene and 1 policy"
    expect(page.locator("#excluded-table td")).to_have_text(
        ["All", "All", "run/2", "cut short", "z", "a", "All", "no car"]
    )
    assert page.locator("#notes td").all_text_contents()[:6] == [
        "read as degrees",
        "2",
        "x",
        "x is long",
        "1",
        "x",
    ]
    assert "abababababab" in page.text_content("#policies")
    assert page.text_content("#settings pre") == "protocol: full\n"
    assert page.text_content("#versions").startswith("Made with numpy 2.")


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
        "policy",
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


@pytest.mark.parametrize("drivers", [{}, {checkpoint(1): COASTS}], ids=["no policy", "no drivable scene"])
def test_with_nothing_scored_only_the_record_is_shown(visit, tmp_path, drivers):
    page = visit(reported(drive_results(tmp_path, drivers, {"a": [parked("parked")]})))
    assert page.text_content("#headline h3") == "Nothing was scored"
    assert page.locator("#scenes").is_hidden()
    assert page.locator("#record").is_visible()


def test_of_several_runs_the_one_that_got_worse_opens_first(visit, tmp_path):
    good = {"a_seed1": (50, 90), "a_seed2": (50, 80), "b_seed1": (90, 40), "b_seed2": (60, 60)}
    policies = {
        checkpoint(step, run, group=run[0]): [episodes(success=passing(passed, 100))]
        for run, steps in good.items()
        for step, passed in enumerate(steps, 1)
    }
    page = visit(history(tmp_path, policies))
    assert page.text_content("#runs [aria-pressed=true]") == "b_seed1, checkpoint 2▼ Worse"
    assert "(scene since changed)" in page.text_content("#scene-table")
    expect(page.locator("#legend label")).to_have_text(list(good))
    page.select_option("#lines", "groups")
    expect(page.locator("#legend label")).to_have_text(["a", "b"])
    page.click("#runs button >> nth=0")
    expect(page.locator("#headline h3")).to_contain_text("Checkpoint 2 is better than checkpoint 1")


@pytest.mark.parametrize(("pace", "last_tick"), [(3000, "6K"), (None, "2")])
def test_curves_run_over_agent_steps_if_every_run_has_them(visit, tmp_path, pace, last_tick):
    policies = {
        checkpoint(step, run, agent_steps=each and each * step): [episodes(success=passing(step, 4))]
        for run, each in {"a": 1000, "b": pace}.items()
        for step in (1, 2)
    }
    page = visit(history(tmp_path, policies))
    expect(page.locator("#charts svg").first.locator("text").last).to_have_text(last_tick)


def test_the_headline_tells_of_drift_and_of_metrics_that_disagree(visit, tmp_path):
    policies = {
        checkpoint(step): [episodes(success=passing(good, 400), driving_score=np.full(400, score))]
        for step, good, score in [(1, 300, 0.2), (2, 200, 0.9), (3, 200, 0.9)]
    }
    page = visit(history(tmp_path, policies, reference="run/model_000001"))
    assert page.text_content("#headline h3") == "Checkpoint 3 is no different from checkpoint 2"
    page.click("#headline button:text-is('It is worse than checkpoint 1 (reference).')")
    expect(page.locator("#headline h3")).to_have_text(
        "Checkpoint 3 is worse than checkpoint 1 on success, but better on driving score"
    )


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
