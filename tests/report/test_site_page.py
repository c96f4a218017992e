"""The report as a reader meets it, in a real browser."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from analysis.made_up import baseline, checkpoint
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
)
from report.pages import picture, replay, scenes_listed

FEW = {"mixed": [following("follow"), far_goal("late"), open_road("open")]}


def test_scenes_are_filtered_sorted_and_paged(visit, site):
    page = visit(site)
    status = page.locator("#scene-pager span")
    assert status.text_content() == "1–12 of 28"  # `shared` stands in two classes, and is listed once
    assert all(name.startswith("follow") for name in scenes_listed(page))
    page.click("#scene-pager button:has-text('Next')")
    assert status.text_content() == "13–24 of 28"

    for name, value, found in [
        ("class", "open", 2),
        ("cause", "ran_into_leader", 14),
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
    # Two policies and their outcomes, what changed, the events, the scenes, a metric and the excluded.
    assert page.locator("script[src^=data]").count() == 9
    replay(page, "follow_3")
    # The gap of 8 m closes at 1.33 m/s² in 3.5 s.
    assert page.locator("#drivers :is(label, p, li)").all_text_contents() == [
        *("New checkpoint 2", "Ran into a leader"),
        *("3.5 s Collision with a vehicle, at fault", "5.9 s Reached the goal"),
        *("Old checkpoint 1", "Success", "8.8 s Reached the goal"),
        *("Human ", "As recorded", "8.8 s Reached the goal"),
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


def test_space_plays_after_any_click_and_keys_lead_to_the_next_scene(visit, site):
    page = visit(site)
    page.click("#first-replay")
    expect(page.locator("#replay-place")).to_have_text("1 of 28")
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    page.click("#play")
    page.clock.run_for(530)
    page.click("#play")
    page.clock.run_for(500)
    assert page.text_content("#clock") == "0.5 s"
    for clicked in (
        "#contact",
        "#follow",
        "#drivers input",
        "#scrub",
        "#traces svg",
        "#clock",
        "#next-replay",
    ):
        page.click(clicked)
        place = int(clicked == "#next-replay")
        expect(page.locator("#replay-title span")).to_have_text(scenes_listed(page)[place])
        assert page.text_content("#replay-place") == f"{place + 1} of 28"
        for label in ("Pause", "Play"):
            page.keyboard.press("Space")
            assert label in page.text_content("#play"), clicked
    for key, number in (("n", 3), ("N", 4), ("p", 3)):
        page.keyboard.press(key)
        expect(page.locator("#replay-title span")).to_have_text(scenes_listed(page)[number - 1])
        assert page.text_content("#replay-place") == f"{number} of 28"

    # Whoever comes by Tab works a control with Space, and nobody's typing is taken for a key.
    page.focus("#fit")
    page.keyboard.press("Tab")
    following_before = page.get_attribute("#follow", "aria-pressed")
    page.keyboard.press("Space")
    assert page.get_attribute("#follow", "aria-pressed") != following_before
    assert "Play" in page.text_content("#play")
    page.locator("[name=search]").press_sequentially("n p")
    assert page.input_value("[name=search]") == "n p"


def test_a_row_opens_while_text_is_selected_but_not_by_selecting_its_name(visit, site):
    page = visit(site)
    name = page.locator("#scene-table td.scene").first
    name.scroll_into_view_if_needed()
    box = name.bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + 16)
    page.mouse.down()
    page.mouse.move(box["x"] + 90, box["y"] + 16, steps=3)
    page.mouse.up()
    assert "ollow" in page.evaluate("getSelection().toString()")
    assert "scene=" not in page.evaluate("location.search")
    page.click("#scene-table td.replay button >> nth=2")
    expect(page.locator("#replay-title span")).to_have_text(scenes_listed(page)[2])


def test_a_replay_is_paved_up_to_its_edges_only_if_they_keep_the_road_on_their_left(visit, site):
    paved = """(edge) => {
        const [[strip]] = new Roads({ lane: [[0, 0, 50, 0]], edge: [edge] }).underLanes;
        return [-4.5, -5.5].map((y) => $("#stage").getContext("2d").isPointInPath(strip, 25, y));
    }"""
    page = visit(site)
    assert page.evaluate(paved, [0, -5, 50, -5]) == [True, False]
    assert page.evaluate(paved, [50, -5, 0, -5]) == [False, False]


def test_the_address_keeps_the_scene_and_the_filters(visit, site):
    page = visit(site, "?class=follow&scene=follow_4&cause=ran_into_leader&sort=-scene")
    title, place = page.locator("#replay-title span"), page.locator("#replay-place")
    expect(page.locator("#drivers :is(label, p)").nth(1)).to_have_text("Ran into a leader")
    page.click("#next-replay")
    expect(title).to_have_text("follow_3")
    page.select_option("[name=outcome]", "collided")
    assert page.get_attribute("#replay-title a", "href") == page.evaluate("location.search")
    page.reload()
    expect(title).to_have_text("follow_3")
    expect(place).to_have_text("11 of 14")
    filters = [page.input_value(f"[name={name}]") for name in ("class", "cause", "outcome")]
    assert filters == ["follow", "ran_into_leader", "collided"]
    assert page.text_content("#scene-table [aria-current=true] td") == "follow_3"
    page.evaluate("history.go(-2)")
    expect(title).to_have_text("follow_4")
    assert page.input_value("[name=outcome]") == ""
    for name, problem in (
        ("scene", "the scene gone, which"),
        ("policy", "gone, which is not in this report"),
    ):
        page.evaluate("(name) => Address.go({ [name]: 'gone' })", name)
        expect(page.locator("#problem")).to_contain_text(problem)


@pytest.mark.parametrize(("width", "height"), [(320, 568), (568, 320), (844, 390)])
def test_on_a_phone_the_map_and_play_are_in_view_and_nothing_overflows(visit, site, width, height):
    page = visit(site, width=width, height=height)
    replay(page, "follow_3")
    for part in ("#replay-title", "#next-replay", "#stage", "#play", "#contact"):
        box = page.locator(part).bounding_box()
        assert 0 <= box["y"] <= height - box["height"], part
    assert page.locator("#stage").bounding_box()["height"] > height / 2
    page.evaluate("document.querySelectorAll('details:not(#video)').forEach((part) => (part.open = true))")
    overflows = (
        "(part) => document.querySelector(part).scrollWidth - document.querySelector(part).clientWidth"
    )
    assert [page.evaluate(overflows, part) for part in ("html", "#scenes .scroll")] == [0, 0]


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
    assert "Old constant_velocity" in page.text_content("#drivers")
