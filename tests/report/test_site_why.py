"""The report says why a policy fails, as `roadtest explain` does, one click from a replay."""

import pytest
from playwright.sync_api import expect

from analysis.made_up import checkpoint
from builders import mover, scene_of, straight_road
from report.driven import COASTS, HURRIES, drive_results, reported
from report.pages import run_as_shown, scenes_listed
from roadtest.analysis.explaining import explain
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.report import replays, why_data
from roadtest.results.reader import Reader
from sharing import made_once

POLICIES = {checkpoint(1): COASTS, checkpoint(2): COASTS, checkpoint(3): HURRIES, checkpoint(4): HURRIES}
FIRST, OLD, NEW, LAST = (info.policy for info in POLICIES)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    def make(folder):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(why_data, "MOST_OTHERS", 1)
            reported(drive_results(folder, POLICIES))

    return made_once(tmp_path_factory, "explained", make)


def cause_counts(page):
    rows = page.locator("#causes tbody tr").all()
    return [row.locator("th, td").all_text_contents()[:3] for row in rows]


def test_the_first_screen_says_why_and_leads_to_a_replay_of_that_cause(visit, site):
    page = visit(site)
    first = page.locator("#why-in-brief li").first
    expect(first).to_contain_text("It ran into a leader in 50% of episodes, from 0% (up in 14 scenes).")
    expect(first).to_be_in_viewport(ratio=1)
    first.locator("a.replay").click()
    expect(page.locator(".driver p")).to_have_text(["Ran into a leader", "Success", "As recorded"])
    expect(page.locator("#play")).to_be_in_viewport()
    assert page.text_content("#replay-place").endswith("of 14")
    page.go_back()
    expect(first.locator("a.replay")).to_be_focused()


def test_a_cause_filters_the_scenes_but_one_that_went_away_shows_a_success(visit, site):
    page = visit(site)
    assert cause_counts(page) == [["Ran into a leader", "0", "14"], ["Ran out of time", "12", "0"]]
    page.click("#causes a:text('Ran into a leader')")
    expect(page.locator("#scene-pager span")).to_have_text("1–12 of 14")
    assert page.input_value("[name=cause]") == "ran_into_leader"
    assert all(name.startswith("follow") for name in scenes_listed(page))

    page.click("#why-in-brief li:has-text('ran out of time') a.replay")
    expect(page.locator(".driver p")).to_contain_text(["Success", "Ran out of time"])
    assert page.input_value("[name=cause]") == ""


def test_an_earlier_regression_has_the_findings_of_explain_with_their_scenes(visit, results):
    page = visit(results / "report", f"?policy={NEW}")
    findings = [each for each in explain(Reader(results), NEW, OLD).findings if each.kind != "cause"]
    assert {finding.kind for finding in findings} >= {"shift", "impact", "habit", "gathering"}
    assert page.locator("#findings li > :first-child").all_text_contents() == [
        finding.sentence for finding in findings
    ]
    assert page.locator("#findings li small a").all_text_contents() == [
        f"▶ {scene}" for finding in findings for scene in finding.scenes[:3]
    ]


def test_equal_policies_have_no_shift_and_what_was_not_worked_out_has_its_command(visit, results, tmp_path):
    page = visit(results / "report")
    assert page.text_content("#why-in-brief p") == "No cause or habit differs by more than chance."
    assert "It ran into a leader in 14 scenes" in page.text_content("#why-in-brief li")

    page = visit(results / "report", f"?policy={LAST}&against=policy:{FIRST}")
    assert "does not hold what shifted" in page.text_content("#why-in-brief")
    assert "(up in 14 scenes)" in run_as_shown(page.text_content("#findings code"), tmp_path)

    page = visit(results / "report", f"?policy={FIRST}&against=policy:{OLD}")
    assert cause_counts(page) == [["Ran out of time", "12", "12"]]
    assert "It ran out of time in 12 scenes" in run_as_shown(page.text_content("#findings code"), tmp_path)
    page.click("#causes a.replay")
    expect(page.locator(".driver p").first).to_have_text("Ran out of time")


def test_a_lone_checkpoint_has_a_where_and_a_why(visit, tmp_path):
    page = visit(reported(drive_results(tmp_path, {checkpoint(1): HURRIES})))
    assert "It ran into a leader in 14 scenes" in page.text_content("#why-in-brief")
    page.click("#where a:has-text('In follow it fails 14 of 15 scenes')")
    expect(page.locator("#scene-pager span")).to_have_text("1–12 of 14")
    assert page.input_value("[name=class]") == "follow"


def test_a_finding_opens_the_very_episode_and_agent_that_it_names(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(replays, "MOST_EPISODES", 1)
    pairs = [mover(x=1000, speed=8), mover(x=1012, speed=8)]
    pairs += [mover(x=1000, y=3.5, speed=8), mover(x=1040, y=3.5)]  # a harder crash
    classes = {"a": [scene_of(pairs, straight_road(start=950, end=1301, half_width=8), name="two")]}
    rules = Rules(env=Env(control_mode="control_vehicles"))
    page = visit(reported(drive_results(tmp_path, {checkpoint(1): COASTS}, classes, rules, episodes=2)))
    (hardest,) = (each for each in explain(Reader(tmp_path), FIRST).findings if each.kind == "impact")
    page.click("#findings li:has-text('closed at') small a:has-text('▶')")
    expect(page.locator("#stage")).to_be_visible()
    assert int(page.input_value("#agent")) == hardest.examples[0].agent == 2
    expect(page.locator("#breaks")).to_be_hidden()  # self-play cannot be stressed
