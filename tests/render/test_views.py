"""What the pictures show, before they are encoded."""

import itertools

import cv2
import numpy as np
import pytest

from builders import mover, scene_from, scene_of, straight_road
from long_logs import UTM, highway, overtaking
from render.filming import panel_of, where
from roadtest import Decision, Scene
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.kernels.maps import CYCLIST, PEDESTRIAN
from roadtest.render import captions, colours
from roadtest.render.canvas import fill
from roadtest.render.outcome import in_contact, incidents, outcome, place
from roadtest.render.settings import Render
from roadtest.render.text import Font, legible
from roadtest.render.video import pictures

MAP = slice(captions.HEADER, 720 - captions.FOOTER - captions.LEGEND)


class Watcher:
    """Speeds up in a gentle curve, and keeps what it is shown."""

    def __init__(self):
        self.shown = []

    def act(self, observations, state):
        if observations.any():  # loading tries a policy out on zeros
            self.shown.append(observations[0].copy())
        return Decision(actions=np.full(len(observations), 59 if len(self.shown) == 3 else 58))


def frames(panels, wanted, **settings):
    drawn = itertools.islice(pictures(panels, Render(**settings)), max(wanted) + 1)
    return [picture[MAP].copy() for frame, picture in enumerate(drawn) if frame in wanted]


def bodies(picture, colour):
    """The left, top, width and height of each solid patch of a colour, from left to right."""
    mask = cv2.morphologyEx(where(picture, colour, 0).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5)))
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((11, 11)))
    return np.array(sorted(cv2.connectedComponentsWithStats(mask)[2][1:, :4].tolist())).reshape(-1, 4)


def middle(picture, colour):
    ((left, top, width, height),) = bodies(picture, colour)
    return np.array([left + width / 2, top + height / 2])


@pytest.fixture(scope="module")
def passing():
    """The ego drives 4 m/s past a 10 m lorry that stands 20 m ahead and 4 m to its left."""
    scene = scene_of([mover(speed=4), mover(x=20, y=4, length=10, width=3)], straight_road((0, 4)))
    return panel_of(scene)


def test_topdown_is_still_true_to_size_and_not_mirrored(passing):
    start, later = frames([passing], [0, 50])
    pixels_per_metre = (middle(later, colours.EGO) - middle(start, colours.EGO))[0] / 20
    offset = (middle(start, colours.VEHICLE) - middle(start, colours.EGO)) / pixels_per_metre
    assert offset == pytest.approx([20, -4], abs=0.2)
    assert bodies(start, colours.VEHICLE)[0, 2:] / pixels_per_metre == pytest.approx([10, 3], abs=0.3)
    assert (bodies(start, colours.VEHICLE) == bodies(later, colours.VEHICLE)).all()


def test_follow_keeps_the_ego_in_the_middle(passing):
    start, later = frames([passing], [0, 50], view="follow")
    for picture in (start, later):
        assert middle(picture, colours.EGO) == pytest.approx([640, 299], abs=2)
    assert middle(later, colours.VEHICLE)[0] == pytest.approx(640, abs=2)


@pytest.mark.parametrize(("scale", "metres"), [(13.0, 10), (6.0, 20), (40.0, 2), (1.2, 100)])
def test_the_scale_bar_is_a_round_distance(scale, metres):
    picture = fill(np.empty((60, 200, 3), np.uint8), colours.PAPER)
    captions.scale_bar(picture, scale, 1)
    assert where(picture[46], colours.INK, 0).sum() == round(metres * scale)


def test_each_kind_has_its_colour_while_its_log_is_valid():
    others = [
        mover(x=10, y=6, kind=PEDESTRIAN, length=1, width=1, valid=slice(5, 10)),
        mover(x=15, y=-6, kind=CYCLIST, length=2, width=1, valid=slice(0, 7)),
    ]
    panel = panel_of(scene_of([mover(speed=3), *others]))
    shown = [
        [len(bodies(picture, colour)) for colour in (colours.PEDESTRIAN, colours.CYCLIST)]
        for picture in frames([panel], [4, 5, 7, 10])
    ]
    assert shown == [[0, 1], [1, 1], [1, 0], [0, 0]]


def test_side_by_side_shares_camera_and_clock_and_holds_the_first_to_finish():
    scene = scene_of([mover(speed=3), mover(x=12, y=8)])
    slow, quick = panel_of(scene), panel_of(scene, Watcher())
    ends = quick.row["steps"], slow.row["steps"]
    assert ends[0] + 10 < ends[1]
    assert sum(1 for _ in pictures([quick, slow], Render(width=480, height=240))) == ends[1] + 1
    early, late = frames([quick, slow], ends)
    assert (early[:, :636] == late[:, :636]).all()
    assert (bodies(late[:, :636], colours.VEHICLE) == bodies(late[:, 644:], colours.VEHICLE)).all()
    assert middle(late[:, 644:], colours.EGO)[1] < middle(early[:, 644:], colours.EGO)[1] - 50


@pytest.mark.parametrize("view", ["topdown", "follow", "agent"])
def test_a_scene_in_utm_coordinates_looks_as_it_does_at_the_origin(view):
    panels = (panel_of(scene_from(overtaking(origin=origin)), view=view) for origin in (0, UTM))
    (near,), (far,) = (frames([panel], [40], view=view) for panel in panels)
    assert where(far, colours.CONTACT).sum() > 1000
    assert (abs(near.astype(int) - far).max(axis=2) > 40).mean() < 0.002


def test_on_a_drive_too_long_for_one_picture_each_panel_follows_its_own_ego():
    scene = highway(700, UTM)
    away, standing = (panel_of(scene, policy) for policy in ("log_replay", "constant_velocity"))
    (picture,) = frames([away, standing], [690], width=640)
    for half in (picture[:, :316], picture[:, 324:]):
        assert middle(half, colours.EGO)[0] == pytest.approx(158, abs=2)
        assert bodies(half, colours.EGO)[0, 3] > 30 and where(half, colours.ASPHALT, 0).mean() > 0.2


@pytest.mark.parametrize("protocol", ["full", "pufferdrive"])
def test_the_agent_view_is_given_what_the_policy_was_given(protocol):
    others = [mover(x=15, y=4, speed=6), mover(x=70, y=-4), mover(x=5, y=-5, heading=1, valid=slice(0, 9))]
    watcher, scene = Watcher(), scene_of([mover(speed=5, goal=(120, 0)), *others], straight_road((-4, 0, 4)))
    panel = panel_of(scene, watcher, Rules(protocol), view="agent")
    assert len({len(seen.partners) for seen in panel.seen}) > 1
    for seen, observation in zip(panel.seen[:-1], watcher.shown[: len(panel.seen) - 1], strict=True):
        partners, roads = (rows[rows.any(axis=1)] for rows in np.split(observation[7:].reshape(-1, 7), [31]))
        assert seen.goal == pytest.approx(observation[:2] * 200, abs=1e-3)
        assert seen.partners[:, :2] == pytest.approx(partners[:, :2] * 50, abs=1e-3)
        assert (seen.roads[:, :2] + seen.roads[:, 2:4]) / 2 == pytest.approx(roads[:, :2] * 50, abs=1e-3)


def test_the_agent_view_shrinks_cars_and_hides_those_out_of_range():
    ego, near = mover(speed=2, heading=2), mover(x=-5, y=3, heading=2, length=10, width=4)
    far = mover(x=53 * np.cos(2), y=53 * np.sin(2), width=4)
    panel = panel_of(scene_of([ego, near, far], []), Watcher(), view="agent")
    assert panel.seen[0].partners[:, 2:4].tolist() == [pytest.approx([7, 2.8])]
    start, later = frames([panel], [0, 20], view="agent", width=2560)
    assert [len(bodies(picture, colours.VEHICLE)) for picture in (start, later)] == [1, 2]
    assert middle(later, colours.EGO) == pytest.approx([1280, 299], abs=2)


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([mover(speed=5)], ("Success", "goal reached", colours.SUCCESS)),
        ([mover(goal=(30, 0))], ("Goal not reached", "", colours.MUTED)),
        (
            [mover(speed=10), mover(x=20, kind=PEDESTRIAN, length=1, width=1)],
            ("Collision at 1.8 s", "with a pedestrian, at fault · goal reached", colours.CONTACT),
        ),
        (
            [mover(goal=(-30, 0)), mover(x=-20.5, speed=10)],
            ("Collision at 1.7 s", "with a vehicle, not at fault · goal not reached", colours.CONTACT),
        ),
        (
            [mover(speed=2), mover(x=-12.5, speed=10)],
            ("Success", "collision at 1.1 s with a vehicle, not at fault · goal reached", colours.SUCCESS),
        ),
    ],
)
def test_the_outcome_in_words(objects, expected):
    assert outcome(panel_of(scene_of(objects))) == expected


def test_every_collision_is_told_and_marked_also_in_rows_without_events():
    cars = [mover(speed=10), mover(x=40.5), mover(x=-8, speed=16, valid=slice(8))]
    panel = panel_of(scene_of(cars))
    assert outcome(panel)[:2] == (
        "Collision at 0.7 s",
        "with a vehicle, not at fault · collision at 3.7 s with a vehicle, at fault · goal reached",
    )
    assert [incident.other for incident in incidents(panel)] == [2, 1]
    del panel.row["events"]
    assert (
        outcome(panel).detail == "with a vehicle, not at fault · collision at 3.7 s at fault · goal reached"
    )


def test_the_collisions_of_a_pile_up_are_counted():
    panel = panel_of(scene_of([mover(speed=10), *(mover(x=x) for x in (20.5, 30.5, 40.5))]))
    assert outcome(panel).detail == "with a vehicle, at fault · then 2 vehicles (2 at fault) · goal reached"


def test_leaving_the_road_is_marked_from_the_frame_in_the_table():
    panel = panel_of(scene_of([mover(speed=5, heading=0.2, goal=(40, 0))]))
    step = panel.row["offroad_step"]
    assert outcome(panel).headline == f"Off-road at {step / 10} s"
    before, after = frames([panel], [step - 1, step])
    assert not where(before, colours.CONTACT).any()
    assert where(after, colours.CONTACT).sum() > 1000
    (incident,) = incidents(panel)
    kerb = panel.playback.scene.points[:, 1].max()
    assert place(panel, incident)[1] == pytest.approx(kerb, abs=0.1)


@pytest.mark.parametrize(("protocol", "first", "last"), [("full", 17, 24), ("pufferdrive", 18, 23)])
def test_contact_lasts_as_long_as_the_protocol_says(protocol, first, last):
    scene = scene_of([mover(speed=10, goal=(200, 0)), mover(x=20.5), mover(x=20.5, y=2.1)])
    touching = in_contact(panel_of(scene, rules=Rules(protocol)))
    assert np.argwhere(touching).tolist() == [[k, who] for k in range(first, last + 1) for who in (0, 1)]


def test_self_play_shows_the_other_agents_and_counts_them():
    scene = scene_of([mover(speed=3), mover(x=10, y=4, goal=(40, 4))], straight_road((0, 4)))
    panel = panel_of(scene, rules=Rules(env=Env(control_mode="control_vehicles")))
    assert outcome(panel).detail == "goal reached · 1 of 2 agents succeed"
    assert len(bodies(frames([panel], [0])[0], colours.AGENT)) == 1


def test_the_read_outs_give_speed_and_action(passing):
    panel = panel_of(scene_of([mover(speed=3)]), Watcher())
    assert captions.readouts(panel, 2) == ("3.3 m/s", "accel +1.3 m/s²   steer +0.17 rad")
    assert captions.readouts(panel, 90)[1] == f"episode ended at {panel.row['steps'] / 10} s"
    human = panel_of(passing.playback.scene, "log_replay")
    assert captions.readouts(human, 5) == ("4.0 m/s", "follows the logged path")


def test_names_stay_legible_and_inside_their_room():
    assert legible("é $x$\n車") == "é $x$\\n\\u8eca"
    assert 180 < Font(14).mask("long " * 500, 200).shape[1] <= 200


@pytest.mark.parametrize("view", ["topdown", "follow", "agent"])
def test_a_real_scene_in_every_view(data, view):
    scene = Scene.load(data / "scenarios/womd/tfrecord-00260-of-01000_91.json")
    panel = panel_of(scene, data / "reference/checkpoints/pufferdrive_weights.pt", view=view)
    (picture,) = frames([panel], [panel.row["collision_step"]], view=view)
    assert outcome(panel).detail.startswith("with a pedestrian")
    assert len(bodies(picture, colours.VEHICLE)) > 10
    assert view == "agent" or where(picture, colours.CONTACT).sum() > 1000
