"""A row and its replay tell every event, of every agent and episode."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from analysis.made_up import checkpoint, episodes, make_results, row
from builders import TIME, mover, scene_of, straight_road
from report.driven import COASTS, HURRIES, VEERS, drive_results, following, open_road, reported, road
from report.pages import jumps, picture, pixels_of, place_of, replay, row_of, scenes_listed, words_on_map
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.kernels.maps import PEDESTRIAN
from sharing import made_once

PAIR = {checkpoint(1): COASTS, checkpoint(2): HURRIES}


@pytest.fixture(scope="session")
def report_of(tmp_path_factory):
    """Both browsers read the same report."""

    def make(name, scenes, drivers=PAIR, **options):
        def fill(results):
            reported(drive_results(results, drivers, {"a": scenes}, **options))

        return made_once(tmp_path_factory, name, fill) / "report"

    return make


def test_every_object_hit_is_named_marked_and_jumped_to_and_filters_show_what_matched(visit, report_of):
    ego = mover(x=1000, speed=8, goal=(1300, 0))
    walkers = [mover(x=1040, y=y, kind=PEDESTRIAN, length=0.8, width=0.8) for y in (-0.6, 0.6)]
    passing = [mover(x=992, speed=16, valid=slice(8)), mover(x=1008, valid=slice(10, 12))]
    crowded = scene_of([ego, mover(x=1020.5), *walkers, *passing], road(), name="crowded")
    page = visit(report_of("events", [crowded, following("follow"), open_road("open")]))
    events = [
        "0.6 s Collision with a vehicle, not at fault",
        "1.0 s Collision with a vehicle, data artefact",
        "1.8 s Collision with a vehicle, at fault",
        "3.6 s Collision with a pedestrian, at fault",
        "3.6 s Collision with a pedestrian, at fault",
        "9.0 s Missed the goal",
    ]
    for name, value, matches in [
        ("outcome", "missed_goal", events[5:]),
        ("fault", "not_at_fault_collision", events[:1]),
        ("fault", "artefact_overlap", events[1:2]),
        ("fault", "vru_collision", events[3:5]),
    ]:
        page.select_option(f"[name={name}]", value)
        assert scenes_listed(page) == ["crowded"]
        expect(page.locator("#scene-table li:has(mark)")).to_have_text(matches)
        page.select_option(f"[name={name}]", "")
    expect(row_of(page, "crowded").locator(".outcome > span, li")).to_have_text(
        ["Ran into a leader", *events]
    )

    replay(page, "crowded")
    expect(page.locator(".driver").first.locator("p, li")).to_have_text(["Ran into a leader", *events])
    for other in (1, 2):
        page.uncheck(f"#drivers input >> nth={other}")
    assert jumps(page, 4) == events[:4]
    first_of_two = picture(page)
    assert jumps(page, 1) == events[4:5]
    assert picture(page) != first_of_two
    assert words_on_map(page).count("✕ New: pedestrian") == 2
    assert pixels_of(page, "vru") == 0  # they have the colour of whoever was hit
    page.press("#stage", "ArrowLeft")
    assert pixels_of(page, "vru") > 0
    page.click(".driver button:has-text('pedestrian') >> nth=1")
    assert page.text_content("#clock") == "3.6 s"
    assert jumps(page, 1) == events[:1]


def test_in_self_play_each_agent_is_counted_as_what_it_is_and_can_be_chosen(visit, report_of):
    lanes = (0, 4, 8, 12)
    cars = [mover(x=1000, y=y, speed=5) for y in lanes]
    for car in cars[1:3]:  # the human speeds away, harder than either policy
        car["x"] += 2 * TIME**2
        car["vx"] += 4 * TIME
        car["goal_x"] = car["x"][-1]
    cars += [mover(x=1025, y=12), mover(x=1010, y=16)]
    scene = scene_of(cars, straight_road((*lanes, 16), start=950, end=1301), name="four")
    rules = Rules(env=Env(control_mode="control_vehicles"))
    page = visit(report_of("self-play", [scene], rules=rules, episodes=2))
    cell = page.locator("#scene-table td.outcome")
    expect(cell.locator("ul li")).to_have_text(
        ["Missed the goal (4 of 8)", "Collision with a vehicle, at fault (2 of 8)"]
    )
    assert "6 of 8 failed: 4 ran out of time, 2 ran into a leader" in cell.text_content()

    replay(page, "four")
    assert "episode 0, agent 3" in page.text_content("#replay-title")
    assert page.locator("#agent option").all_text_contents() == [
        *("0: Success", "1: Ran out of time", "2: Ran out of time", "3: Ran into a leader")
    ]
    page.click("#fit")
    assert {"0", "1", "2"} <= set(words_on_map(page))
    assert min(pixels_of(page, "driven"), pixels_of(page, "vehicle")) > 1000
    page.click("#stage", position=place_of(page, "2"))
    expect(page.locator("#replay-title")).to_contain_text("episode 0, agent 2")
    page.select_option("#episode", "1")
    expect(page.locator("#replay-title")).to_contain_text("episode 1, agent 2")
    page.select_option("#agent", "1")
    expect(page.locator("#replay-title")).to_contain_text("episode 1, agent 1")
    expect(page.locator(".driver").first.locator("li")).to_have_text(["9.0 s Missed the goal"])
    page.reload()
    expect(page.locator("#replay-title")).to_contain_text("episode 1, agent 1")

    cell.locator("summary").click()
    expect(cell.locator(".attempts ol")).to_have_count(8)
    cell.get_by_role("button", name="Episode 1, agent 0").click()
    expect(page.locator(".driver p").first).to_have_text("Success")
    page.select_option("[name=outcome]", "missed_goal")
    replay(page, "four")
    expect(page.locator("#replay-title")).to_contain_text("episode 0, agent 1")


def test_traffic_outlasts_the_first_arrival_and_a_jump_does_not_change_it(visit, report_of):
    # The car behind has to brake for either policy. Only the slower one meets the pedestrian.
    walker = mover(x=1060, y=-9.05, speed=1, heading=np.pi / 2, kind=PEDESTRIAN, length=0.8, width=0.8)
    cars = [mover(x=1000, speed=9), mover(x=975, speed=11), walker]
    cars[0]["vx"][0] = 8
    report = report_of("reactive", [scene_of(cars, road(), name="chased")], rules=Rules(traffic="reactive"))
    page = visit(report)
    replay(page, "chased")
    expect(page.locator(".driver").first.locator("li")).to_have_text(["6.5 s Reached the goal"])
    assert len(pd.read_parquet(report.parent / "traffic/run/model_000002/a")) > 0

    def seen_at(frame):
        page.fill("#scrub", str(frame))
        page.click("#fit")
        return picture(page), page.text_content("#traffic-now"), pixels_of(page, "vehicle") > 0

    before = seen_at(40)
    assert before[1:] == ("Traffic as for New", True)
    assert seen_at(70)[1:] == ("Traffic as for Old", True)
    page.uncheck("#drivers input >> nth=1")
    assert seen_at(80)[1:] == ("Traffic as for Human", True)
    page.check("#drivers input >> nth=1")
    page.fill("#scrub", "0")
    assert jumps(page, 1) == ["7.7 s Collision with a pedestrian, not at fault"]
    assert "✕ Old: pedestrian" in words_on_map(page)
    assert seen_at(40) == before
    page.select_option("#traffic", "Old")
    assert seen_at(40)[0] != before[0]


@pytest.mark.parametrize("protocol", ["pufferdrive", "pufferdrive-release"])
def test_pufferdrive_s_flags_are_events_without_fault(visit, report_of, protocol):
    drivers = {checkpoint(1): HURRIES, checkpoint(2): VEERS}
    report = report_of(protocol, [following("follow")], drivers, rules=Rules(protocol))
    page = visit(report, "?scene=follow")
    assert page.locator("#verdicts th.metric").all_text_contents() == ["PufferDrive score", "Success"]
    assert page.locator("[name=fault]").is_hidden()
    expect(page.locator("#scene-table li").first).to_contain_text("s Off-road")
    crash = row(report.parent, "episodes", checkpoint_step=1)["collision_step"]
    stops = jumps(page, 3)
    assert stops[0] == page.locator("#scene-table li").first.text_content()
    assert f"{crash / 10} s Collision with a vehicle" in stops


def test_a_score_is_rounded_once(visit, tmp_path):
    scores = episodes(
        success=[False] * 2,
        driving_score=[0.1946, 0.1451],
        min_ttc=[0.249, 0.251],
        at_fault_collision=[False] * 2,
    )
    make_results(tmp_path, {checkpoint(1): [scores]})
    cells = visit(reported(tmp_path)).locator("#scene-table td:is(.score, .ttc)")
    expect(cells).to_have_text(["0.15", "0.3 s", "0.19", "0.2 s"])
