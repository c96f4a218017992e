"""The search in one scene."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from builders import mover, scene_of
from roadtest import Scene, evaluate, read_scenes
from roadtest.analysis.margins import compare_margins
from roadtest.scenes.boxes import clearance
from roadtest.scenes.repair import repaired
from roadtest.stress.plausible import boxes_of
from roadtest.stress.search import smallest_break
from stress.situations import WIDE, crossing, driven_by, following, near_kerb, search


def touching(scene):
    objects, pairs = scene.objects, set()
    for one, other in itertools.combinations(range(len(objects)), 2):
        frames = np.flatnonzero(objects.present[one] & objects.present[other])
        if (clearance(boxes_of(objects, one, frames), boxes_of(objects, other, frames)) == 0).any():
            pairs.add((one, other))
    return pairs


def test_the_margin_of_a_crossing_car_is_the_gap_in_time():
    # The boxes meet within 0.3 s + 0.375 s of each other; the front of the ego is at fault in the first part.
    change = search(crossing()).change
    assert change.kind == "earlier"
    assert 2 - 0.675 < change.size <= 2
    assert search(crossing(late=2.6)).change.size == pytest.approx(change.size + 0.6)


@pytest.mark.parametrize(
    ("situation", "kinds", "cause"),
    [
        (following, {"lead_brakes", "later"}, "ran_into_leader"),
        (crossing, {"earlier"}, "hit_crossing_traffic"),
        (near_kerb, {"start_left"}, "veered_off_road"),
    ],
)
def test_a_find_fails_again_from_its_map_and_one_level_less_does_not(situation, kinds, cause, tmp_path):
    scene = situation()
    find = search(scene)
    change = find.change
    assert (change.kind in kinds, find.row["failure_cause"]) == (True, cause)

    find.scene(scene).save(tmp_path / "changed.bin")
    saved = Scene.load(tmp_path / "changed.bin")
    assert evaluate(saved, "constant_velocity").failure_cause.tolist() == [cause]
    assert evaluate(saved, "careful")[["success", "collided"]].to_numpy().tolist() == [[True, False]]
    assert saved.objects.expert[change.agent] == (change.agent != scene.sdc)
    assert evaluate(change.at(change.level - 1).applied_to(scene), "constant_velocity").success.all()


def test_nothing_breaks_on_an_empty_road():
    assert search(scene_of([mover(speed=10)], WIDE)) is None


def test_what_nobody_could_avoid_does_not_count():
    hidden = crossing(valid=slice(65, None))  # it comes into view at the roadside
    earlier = search(crossing()).change.applied_to(hidden)
    assert evaluate(earlier, "constant_velocity").at_fault_collision.all()
    assert search(hidden) is None


def test_the_careful_driver_itself_cannot_be_broken():
    assert search(following(), driven_by("careful")) is None


def test_nobody_is_sent_through_the_car_in_front():
    queue = crossing(mover(x=50, y=-8 * 6.2, speed=8, heading=np.pi / 2), late=2)
    find = search(queue)
    assert find.change.agent == 2
    assert touching(find.scene(queue)) == set()


def test_those_behind_brake_for_the_careful_ego_and_the_goal_stays_in_reach():
    scene = following(mover(x=-22, speed=10))
    find = search(scene)
    objects = find.scene(scene).objects
    assert touching(find.scene(scene)) == set()
    assert objects.x[2, -1] < scene.objects.x[2, -1] - 1
    assert objects.goal_x[0] == pytest.approx(objects.x[0, -1])
    assert find.words.endswith("m nearer")


def test_a_find_after_the_frames_of_a_map_says_that_it_cannot_be_saved():
    def longer(scene, extra):
        """The same meeting, `extra` frames later."""
        objects, time = scene.objects.with_frames(91 + 60), np.arange(91 + 60) * 0.1 - extra * 0.1
        for name in ("vx", "vy", "heading", "valid"):
            objects[name] = objects[name][:, :1]
        objects["x"], objects["y"] = (
            objects.x[:, :1] + objects.vx * time,
            objects.y[:, :1] + objects.vy * time,
        )
        return replace(scene, objects=objects.with_goals_at_end())

    assert search(longer(crossing(), extra=0)).holds_as_map
    assert not search(longer(crossing(), extra=45)).holds_as_map


def test_a_seed_decides_the_search():
    def margins():
        finds = [search(following(), driven_by(seed=seed), budget=2) for seed in range(8)]
        return [find and find.change for find in finds]

    assert margins() == margins()
    assert len(set(margins())) > 1


def test_margins_tell_apart_two_policies_that_pass_every_scene():
    def rows(margins):
        return [{"scene": f"s{k}", "scene_hash": str(k), "margin": own} for k, own in enumerate(margins)]

    old, new = rows([None] * 6 + [0.8] * 6), rows([0.5] * 4 + [None] * 2 + [0.3] * 6 + [0.1])
    change = compare_margins(old, new)
    assert (change.verdict, change.n, change.old_broken, change.new_broken) == ("easier to break", 12, 6, 10)
    assert change.difference == pytest.approx(-(4 * 0.55 + 6 * 0.5) / 12)
    assert (change.narrower[0], change.wider) == ("s0", [])
    assert compare_margins(new, old).verdict == "harder to break"
    assert compare_margins(old, old).verdict == compare_margins(old[:2], new).verdict == "not told apart"


def test_in_real_scenes_it_finds_what_ten_times_the_budget_finds_and_every_find_holds(data, tmp_path):
    checkpoint = data / "reference/checkpoints/pufferdrive_weights.pt"
    tester, broken, breakable = driven_by(checkpoint), 0, 0
    scenes = {scene.name: repaired(scene).thinned() for scene in read_scenes(data / "scenarios/womd")}
    for name, plain in tester.drive(scenes).items():
        if plain.passed:
            smallest = smallest_break(tester, plain, 100, repairs=True)
            broken += bool(smallest)
            breakable += bool(smallest or smallest_break(tester, plain, 1000, repairs=True))
            if smallest:
                smallest.scene(plain.scene).save(tmp_path / f"{name}.bin")
    assert broken >= 0.9 * breakable > 5
    again, careful = evaluate(tmp_path, checkpoint), evaluate(tmp_path, "careful")
    assert (again.at_fault_collision | again.offroad).sum() == broken
    assert (careful.success & ~careful.collided).sum() == broken
