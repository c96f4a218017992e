"""The report's verdict, curves and record, in a real browser."""

import dataclasses

import numpy as np
import pytest
from playwright.sync_api import expect

from analysis.made_up import checkpoint, episodes, make_results, passing, write_rows
from report.driven import (
    COASTS,
    drive_results,
    open_road,
    parked,
    reported,
)


def history(results, policies, **compare):
    """The report of made-up episodes in scenes that are gone, as if they were kept history."""
    make_results(results, policies, **compare)
    return reported(results)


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
    assert sorted(page.locator("#scene-table tbody td:first-child").all_text_contents()) == sorted(
        f"late_{k}" for k in range(12)
    )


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


def test_a_choice_survives_back_and_reload(visit, site):
    page = visit(site)
    page.select_option("#policy", label="constant_velocity")
    expect(page.locator("#headline h3")).to_contain_text("constant_velocity")
    page.reload()
    expect(page.locator("#headline h3")).to_contain_text("constant_velocity")
    page.evaluate("history.back()")
    expect(page.locator("#headline h3")).to_contain_text("Checkpoint 2")
