"""The report's verdict, curves and record, in a real browser."""

import dataclasses
import re

import msgspec
import numpy as np
import pytest
from playwright.sync_api import expect

from analysis.made_up import baseline, checkpoint, episodes, make_results, passing, write_rows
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
    headline = "run: checkpoint 2 is worse than checkpoint 1 overall and in follow, but better in late"
    assert page.text_content("#headline h3") == headline
    assert "Of 28 scenes, 14 broke and 12 were fixed." in page.text_content("#headline p")
    assert page.locator("#verdicts td[data-label=Success] .chip").all_text_contents() == [
        *("Can’t tell", "▼ Worse", "▲ Better", "Can’t tell")
    ]
    assert "100% → 6.7%" in page.locator("#verdicts tbody tr").nth(1).text_content()

    page.click("#moved div:has-text('Also worse') button.more")
    page.click("#moved div:has-text('Also worse') button:has-text('At-fault collision')")
    expect(page.locator("#training-note")).to_contain_text("Caused a collision")
    page.get_by_role("link", name="12 fixed").last.click()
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
    expect(page.locator("#headline h3")).to_contain_text("a_seed1: checkpoint 2 is better than checkpoint 1")


@pytest.mark.parametrize(("pace", "last_tick"), [(3000, "6K"), (None, "2")])
def test_curves_run_over_agent_steps_if_every_run_has_them(visit, tmp_path, pace, last_tick):
    policies = {
        checkpoint(step, run, agent_steps=each and each * step): [episodes(success=passing(step, 4))]
        for run, each in {"a": 1000, "b": pace}.items()
        for step in (1, 2)
    }
    page = visit(history(tmp_path, policies))
    expect(page.locator("#charts svg").first.locator("text:not([class])").last).to_have_text(last_tick)


def test_the_choice_is_in_the_address_and_every_mark_follows_it(visit, tmp_path):
    """Run `a` drifts down from its first checkpoint, the reference. Run `b` peaks in the middle."""
    good = {"a": (300, 200, 200), "b": (100, 380, 300)}
    policies = {
        checkpoint(step, run): [episodes(success=passing(passed, 400), offroad=passing(step, 400))]
        for run, steps in good.items()
        for step, passed in enumerate(steps, 1)
    }
    page = visit(history(tmp_path, policies, reference="a/model_000001"), "?policy=a/model_000003")
    headline, marks = page.locator("#headline h3"), page.locator("#charts figure >> nth=0 >> text.worse")

    def assert_shown(title, menu, chips, marked):
        expect(headline).to_contain_text(title)
        assert page.locator("#policy optgroup[label=a] option").all_text_contents() == menu
        assert page.locator("#runs .chip").all_text_contents() == chips
        expect(marks).to_have_count(marked)

    in_turn = ["checkpoint 3", "checkpoint 2 ▼", "checkpoint 1 ★ best"], ["No change", "▼ Worse"], 1
    to_reference = ["checkpoint 3 ▼", "checkpoint 2 ▼", "checkpoint 1 ★ best"], ["▼ Worse", "No change"], 2
    assert_shown("a: checkpoint 3 is no different from checkpoint 2", *in_turn)
    page.click("#headline a:text-is('It is worse than checkpoint 1 (reference).')")
    assert_shown("a: checkpoint 3 is worse than checkpoint 1", *to_reference)
    page.select_option("#policy", label="checkpoint 1 ★ best")
    expect(page.locator("#headline p")).to_contain_text("It is the reference, which the others are compared")
    page.evaluate("history.go(-2)")
    assert_shown("a: checkpoint 3 is no different from checkpoint 2", *in_turn)

    # A run's first checkpoint can only meet the reference, and that does not stick.
    page.select_option("#policy", "3")
    expect(headline).to_contain_text("b: checkpoint 1 is worse than checkpoint 1 of a")
    page.select_option("#policy", label="checkpoint 3 ▼")
    expect(headline).to_contain_text("b: checkpoint 3 is worse than checkpoint 2")

    # The bests of the two runs, with all else that can be chosen.
    page.click("#headline a:text-is('checkpoint 2')")
    expect(page.locator("#headline p")).to_contain_text("★ It is its run's best")
    page.select_option("#against", label="a, checkpoint 1 ★ best")
    page.select_option("#metric", "offroad")
    page.uncheck("#legend input >> nth=0")
    page.click("#all-metrics summary")
    page.select_option("#metrics-class", "a")
    for _ in "as chosen", "reloaded":
        expect(headline).to_have_text("b: checkpoint 2 is better than checkpoint 1 of a overall and in a")
        expect(page.locator("#training-note")).to_contain_text("Off-road:")
        expect(page.locator("#charts figure >> nth=0 >> text.best")).to_have_count(1)
        expect(page.locator("#metrics-class")).to_have_value("a")
        expect(page.locator("#metrics-table")).to_be_visible()
        page.reload()


def overflowing(page):
    """What reaches past the window's edge, or is cut off by a box that scrolls."""
    return page.evaluate(
        """() => [...document.querySelectorAll(":is(#verdict, #training, #record) *")]
            .filter((node) => node.checkVisibility() && !node.closest("svg, select, pre"))
            .filter((node) => node.getBoundingClientRect().right > document.documentElement.clientWidth
                || node.scrollWidth > node.clientWidth + 1 && node.clientWidth > 0)
            .map((node) => node.outerHTML.slice(0, 80))"""
    )


def test_many_classes_and_metrics_and_long_names_are_all_told_and_fit(visit, tmp_path):
    run, classes = "a_very_long_name_of_a_run_" * 4, [f"class_{k}_with_a_rather_long_name" for k in range(6)]

    def driven(good, score):
        metrics = {"success": passing(good, 60), "driving_score": np.full(60, score)}
        metrics |= {
            "offroad": passing(0, 60),
            "min_ttc": np.linspace(1, 200, 60),
            "collided": passing(good, 60),
        }
        return [episodes(name, **metrics) for name in classes]

    first = checkpoint(1, run, path="/a/long/path" * 9, sha256="ab" * 32)
    average = msgspec.structs.replace(checkpoint(2, run), policy=f"{run}/model_000002_ema")
    policies = {first: driven(50, 0.2), checkpoint(2, run): driven(20, 0.9), average: driven(20, 0.9)}
    make_results(tmp_path, policies, classes, metrics=("success", "driving_score", "offroad", "min_ttc"))
    page = visit(reported(tmp_path), f"?policy={run}/model_000002&figures=all")
    assert page.text_content("#headline h3") == (
        f"{run}/model_000002 is worse than checkpoint 1 on success overall and in 6 classes, "
        "but better on driving score overall and in 6 classes"
    )
    assert page.locator("#where li a.class").all_text_contents() == ["All scenes", *classes]
    labels = page.locator("#policy option").all_text_contents()
    assert [label.split()[0] for label in labels] == [average.policy, f"{run}/model_000002", "checkpoint"]
    assert page.text_content(".menu span >> nth=0") == f"{run}/model_000002"

    page.wait_for_selector("#charts svg")
    page.click("#policies summary")
    for width in (1280, 900, 720, 390, 320):
        page.set_viewport_size({"width": width, "height": 800})
        for _ in range(3):  # to be laid out, noticed and drawn again
            page.evaluate("new Promise(requestAnimationFrame)")
        assert overflowing(page) == [], width


def test_each_worse_class_is_one_click_from_its_broken_scenes_and_from_a_replay(visit, site):
    page = visit(site)
    page.click("#headline h3 a:text-is('follow')")
    expect(page.locator("#scene-pager span")).to_have_text("1–12 of 14")
    page.click("#where li:has-text('follow') a:has-text('Replay')")
    expect(page.locator("#replay-title")).to_contain_text("follow_")
    expect(page.locator("#stage")).to_be_in_viewport()


def test_a_policy_that_stands_alone_is_told_why(visit, tmp_path):
    idm, scored = baseline("idm"), [episodes(success=passing(3, 4))]
    for name, policies, reference, sentence in [
        ("corrupt", [idm], None, "Nothing else could be evaluated, so these are the baselines."),
        ("second", [checkpoint(2)], None, "No earlier checkpoint of its run was scored."),
        (
            "reference",
            [idm, checkpoint(2)],
            "idm",
            "It is the reference, which the others are compared with.",
        ),
    ]:
        make_results(tmp_path / name, dict.fromkeys(policies, scored), reference=reference)
        write_rows(tmp_path / name, "excluded", [{"policy": "run/model_000001", "reason": "cut short"}])
        page = visit(reported(tmp_path / name), f"?policy={policies[0].policy}")
        assert sentence in page.text_content("#headline p")


def test_curves_are_read_by_keys_and_by_touch_and_the_focus_stays(visit, tmp_path):
    good = {"a_seed1": (50, 90), "a_seed2": (30, 80), "b_seed1": (20, 30), "b_seed2": (0, 10)}
    policies = {
        checkpoint(step, run, group=run[0]): [episodes(success=passing(passed, 100))]
        for run, steps in good.items()
        for step, passed in enumerate(steps, 1)
    }
    make_results(tmp_path, policies)
    write_rows(
        tmp_path, "excluded", [{"behaviour": "a", "scene": f"s{k}", "reason": "no car"} for k in range(11)]
    )
    page = visit(reported(tmp_path), "?policy=a_seed1/model_000002&lines=groups")
    chart, tip = page.locator("#charts svg").first, page.locator("#tooltip")

    chart.focus()
    expect(tip).to_have_text(re.compile(r"a, checkpoint 2\s85.0% \(.*\)\s2 seeds, 100 scenes"))
    for key, reading in [("ArrowLeft", "a, checkpoint 1 40.0%"), ("ArrowDown", "b, checkpoint 1 10.0%")]:
        page.keyboard.press(key)
        expect(tip).to_contain_text(reading)

    # What a browser sends for a tap. Playwright cannot make one in a stock Firefox.
    box = chart.locator(".dot").last.bounding_box()
    finger = {"pointerType": "touch", "clientX": box["x"], "clientY": box["y"]}
    for event in ("pointerleave", "click", "pointerleave"):
        chart.dispatch_event(event, finger)
    expect(tip).to_be_visible()
    expect(tip).to_contain_text("b, checkpoint 2 20.0%")

    page.select_option("#lines", "runs")
    expect(page.locator("#legend label")).to_have_count(4)
    chart.focus()
    page.keyboard.press("Home")
    page.keyboard.press("Enter")
    expect(page.locator("#headline h3")).to_contain_text("a_seed1/model_000001 succeeds")
    expect(page.locator("#charts small").first).to_have_text("50.0%, n = 100")
    expect(chart).to_be_focused()

    for control, key, outcome, then in [
        ("#runs button >> nth=1", "Enter", "#headline:has-text('a_seed2')", None),
        ("#legend input >> nth=3", "Space", "#charts figure:first-child:not(:has([style*=run-3]))", None),
        ("#policy", "ArrowDown", "#headline:has-text('a_seed2/model_000001')", None),
        ("#headline a >> nth=0", "Enter", "#headline:has-text('is better')", "#headline"),
        ("#excluded-pager button >> nth=1", "Enter", "text=11–11", "#excluded-pager button >> nth=0"),
    ]:
        page.press(control, key)
        page.wait_for_selector(outcome)
        expect(page.locator(then or control)).to_be_focused()
