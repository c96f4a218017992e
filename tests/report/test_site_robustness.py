"""Conditions and breaking points in the report, from the real pipeline."""

import shutil

import pytest
from playwright.sync_api import expect

from builders import map_of, mover, scene_of
from pipeline.project import Project
from report.driven import reported
from report.pages import place_of, run_as_shown, scenes_listed, words_on_map
from sharing import made_once
from stress.situations import WIDE, crossing, following, near_kerb

POLICY = "constant_velocity"
SCENES = {
    "a/following": following(),
    "a/crossing": crossing(),
    "b/crossing": crossing(),
    "b/kerb": near_kerb(),
    "b/empty": scene_of([mover(speed=10)], WIDE),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    def make(folder):
        project = Project(
            folder,
            classes=[{"name": name, "scenes": f"data/{name}"} for name in "ab"],
            checkpoints=[],
            baselines=[POLICY, "idm", "log_replay"],
            conditions={"braking": {"lead_brakes": 4}, "hasty": {"pedestrian_early": 1}},
            conditions_for=[POLICY],
            stress={"policies": [POLICY, "idm"]},
        )
        for name, scene in SCENES.items():
            project.write(f"data/{name}.bin", map_of(scene))
        project.run("report")

    return made_once(tmp_path_factory, "robustness", make) / "results"


def cells(page, table):
    return [row.locator("td").all_text_contents() for row in page.locator(f"{table} tbody tr").all()]


def test_a_condition_is_told_with_what_it_cannot_apply_to_and_leads_to_the_changed_world(visit, results):
    page = visit(results / "report", f"?policy={POLICY}")
    braking, hasty = cells(page, "#conditions")
    assert braking[0] == "brakinglead_brakes 4"
    assert braking[1] == "100% → 0.0% on 1 sceneIt cannot apply to 3 scenes."
    assert braking[3] == "1 broken (1 avoidable), 0 fixed"
    assert hasty[1] == "No scene was scored. It cannot apply to 4 scenes."
    assert "@" not in page.text_content("#charts") + page.text_content("#runs")

    page.click("#conditions a.replay")
    expect(page.locator(".driver p")).to_have_text(["Ran into a leader", "Success", "As recorded"])
    assert page.locator(".driver b").all_text_contents() == ["Variant", "Plain", "Human"]
    assert scenes_listed(page) == ["following"]
    assert page.text_content("#headline h3").startswith(f"{POLICY} under braking")
    assert "Brakes" in words_on_map(page)
    assert page.text_content("#causes thead th") == "Of the 1 scene that both scored"
    page.select_option("[name=change]", "")
    assert (
        page.locator("#scene-table td.outcome").all_text_contents().count("The condition cannot apply") == 3
    )
    page.go_back()
    page.go_back()
    expect(page.locator("#headline h3")).not_to_contain_text("braking")


def test_each_breaking_point_has_a_replay_beside_the_unchanged_episode(visit, results):
    page = visit(results / "report", f"?policy={POLICY}&against=policy:idm")
    summary = page.text_content("#breaks-summary")
    assert "An avoidable change breaks 3" in summary and f"{POLICY} against idm: not told apart" in summary
    finds = cells(page, "#finds")
    assert sorted(find[0] for find in finds) == ["crossing", "following", "kerb"]
    assert [find[1] for find in finds] == sorted(find[1] for find in finds)

    page.locator("#finds a.replay").first.click()
    for place, (scene, margin, change, cause, _) in enumerate(finds, 1):
        expect(page.locator("#replay-title")).to_contain_text(f"{scene} Link · margin {margin}")
        assert page.text_content("#replay-place") == f"{place} of 3"
        assert page.locator(".driver p").all_text_contents() == [cause, "Success"]
        assert change.lower() in page.text_content(".driver label")
        page.click("#contact")
        marked = {"crossing": ["Earlier"], "following": ["Brakes"], "kerb": []}[scene]
        assert [word for word in words_on_map(page) if word in ("Earlier", "Brakes")] == marked
        assert place_of(page, "Changed") != place_of(page, "Unchanged")
        page.keyboard.press("n")

    page.reload()
    expect(page.locator(".driver b")).to_have_text(["Changed", "Unchanged"])
    page.click(f"#scene-table td.scene:text('{finds[-1][0]}')")
    expect(page.locator(".driver b")).to_have_text(["New", "Old", "Human"])


def test_a_breaking_point_without_a_replay_has_the_command_for_its_video(visit, results, tmp_path):
    results = shutil.copytree(results, tmp_path / "results")
    page = visit(reported(results, replays=2), f"?policy={POLICY}")
    assert [find[-1] for find in cells(page, "#finds")] == ["▶ Replay", "Video", "Video"]
    page.locator("#finds a.replay").last.click()
    command = page.text_content("#video code")
    assert "--stress" in command
    assert (tmp_path / run_as_shown(command, tmp_path).strip()).is_file()


def test_a_policy_that_was_not_stressed_is_told_how_and_a_phone_shows_it_all(visit, results):
    page = visit(results / "report", "?policy=log_replay")
    assert page.text_content("#breaks code") == "roadtest stress log_replay"
    expect(page.locator("#conditions")).to_be_hidden()
    page = visit(results / "report", f"?policy={POLICY}@braking", width=320)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_policy_that_passes_nothing_is_not_asked_to_be_stressed_again(visit, tmp_path):
    project = Project(tmp_path, classes=[{"name": "a", "scenes": "data"}], checkpoints=[], baselines=[POLICY])
    project.write("data/blocked.bin", map_of(scene_of([mover(speed=10), mover(x=40)], WIDE)))
    project.set(stress={"policies": [POLICY]})
    project.run("report")
    assert "It passes none of the scenes" in visit(project.results / "report").text_content("#breaks")
