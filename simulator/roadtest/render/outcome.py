"""How an episode went, in words and in moments. The verdicts are the table's, so a video agrees with it."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from roadtest.driving.playback import Playback
from roadtest.judging.events import (
    AN_ARTEFACT,
    AT_FAULT,
    COLLISION,
    NOT_AT_FAULT,
    OFFROAD,
    RED_LIGHT,
    Event,
    kind_name,
    read_events,
)
from roadtest.kernels import tracks
from roadtest.kernels.maps import EDGE
from roadtest.render import colours
from roadtest.render.panel import Panel
from roadtest.scenes.content import FRAME_SECONDS
from roadtest.scenes.scene import Scene

_INCIDENTS = {COLLISION: "collision", OFFROAD: "off-road"}
_FAULTS = {AT_FAULT: "at fault", NOT_AT_FAULT: "not at fault", AN_ARTEFACT: "an artefact of the data"}
_CUTS = {"jump": "trajectory jumps", "stop": "trajectory ends"}


class Incident(NamedTuple):
    """A scored agent's collision with one object, or a departure from the road."""

    name: str
    frame: int
    agent: int
    other: int | None = None


class Outcome(NamedTuple):
    headline: str
    detail: str
    colour: colours.Colour


def clock(frame: int) -> str:
    return f"{frame * FRAME_SECONDS:.1f} s"


def incidents(panel: Panel) -> list[Incident]:
    return [
        Incident(_INCIDENTS[event.name], event.frame, agent, event.other)
        for agent in panel.rows
        for event in _events(panel, agent)
        if event.name in _INCIDENTS
    ]


def _events(panel: Panel, agent: int) -> list[Event]:
    row = panel.rows[agent]
    if row.get("events"):
        return read_events(row["events"])
    # Results from before that column tell the first event of each kind.
    track = panel.playback.tracks[agent][1:]  # PufferDrive does not count the starting frame
    flagged = track["step"][track["contact"] == tracks.OFFROAD].tolist()
    frames = {
        OFFROAD: row.get("offroad_step", min(flagged, default=None)),
        RED_LIGHT: row.get("red_light_step"),
    }
    events = [Event(frame, name) for name, frame in frames.items() if frame is not None]
    first, at_fault = row["collision_step"], row.get("at_fault_step")
    if first is not None:
        kind = kind_name(panel.playback.scene.objects.kind[row["collided_with"]])
        fault = {None: None, "artefact": AN_ARTEFACT}.get(row.get("collision_type"), NOT_AT_FAULT)
        fault = AT_FAULT if at_fault == first else fault
        events.append(Event(first, COLLISION, kind, row["collided_with"], fault))
    if at_fault not in (None, first):
        events.append(Event(at_fault, COLLISION, fault=AT_FAULT))
    return sorted(events, key=lambda event: event.frame)


def outcome(panel: Panel) -> Outcome:
    row, playback = panel.row, panel.playback
    events = _events(panel, playback.ego)
    words: list[str] = []
    colour = colours.CONTACT
    # The header has one line. The rest are counted, and marked on the map.
    collisions, offroads = ([event for event in events if event.name == name] for name in _INCIDENTS)
    told = 1 if len(collisions) > 2 else 2
    for event in sorted(collisions[:told] + offroads[:1], key=events.index):
        what, how = f"{_INCIDENTS[event.name]} at {clock(event.frame)}", _circumstances(event)
        if words or row["success"]:
            words.append(f"{what} {how}".strip())
        else:  # the headline is short
            words += filter(None, [what, how])
    if collisions[told:]:
        words.append(_counted(collisions[told:]))
    if row.get("collided_unseen"):
        words.append("hit an object that it was not shown")
    if row["success"]:  # its only incidents can be collisions that it did not cause
        words, colour = ["success", *words], colours.SUCCESS
    elif not words:
        colour = colours.MUTED
        words += ["failure"] if row["goal_reached"] else []
    if cause := row.get("cut_short"):
        words.append(f"{_CUTS[cause]} at {clock(playback.tracks[playback.ego]['step'][-1])}")
    words.append("goal reached" if row["goal_reached"] else "goal not reached")
    if row["success"] and not row["goal_reached"] and playback.rules.condition.lead_brakes:
        words.append("waited behind the braking leader")
    words += [f"crossed a light logged as red at {clock(at)}" for at, name, *_ in events if name == RED_LIGHT]
    if len(panel.rows) > 1:
        words.append(
            f"{sum(bool(r['success']) for r in panel.rows.values())} of {len(panel.rows)} agents succeed"
        )
    return Outcome(words[0].capitalize(), " · ".join(words[1:]), colour)


def _counted(collisions: list[Event]) -> str:
    """Such as `then 2 vehicles, 1 pedestrian (2 at fault)`."""
    kinds = Counter(event.kind or "more collision" for event in collisions)
    at_fault = sum(event.fault == AT_FAULT for event in collisions)
    struck = ", ".join(f"{number} {kind}{'s' * (number > 1)}" for kind, number in kinds.items())
    return f"then {struck}" + (f" ({at_fault} at fault)" if at_fault else "")


def _circumstances(event: Event) -> str:
    """What the ego collided with, and whose fault it was."""
    words = [f"with a {event.kind}"] if event.kind else []
    return ", ".join(words + ([_FAULTS[event.fault]] if event.fault else []))


def in_contact(panel: Panel) -> np.ndarray:
    """(frames, objects): who is in a collision, from the first that the table counts."""
    playback = panel.playback
    touching = np.zeros(playback.x.shape, bool)
    for name, frame, agent, other in incidents(panel):
        if name != "collision":
            continue
        overlaps = _overlaps(playback, agent) & (playback.frames >= frame)[:, None]
        # PufferDrive's boxes are smaller than those that are drawn.
        if playback.rules.protocol.native_metrics:
            track = playback.tracks[agent]
            overlaps &= np.isin(playback.frames, track["step"][track["contact"] == tracks.COLLISION])[:, None]
        touching |= overlaps
        touching[:, agent] |= overlaps.any(axis=1)
        touching[panel.index(frame), [agent] if other is None else [agent, other]] = True
    return touching


def place(panel: Panel, incident: Incident) -> np.ndarray:
    """The point of the agent's box that is nearest to whatever it hit, or to the edge of the road."""
    playback, at, agent = panel.playback, panel.index(incident.frame), incident.agent
    spots = playback.x[at] + 1j * playback.y[at]
    spot = spots[agent]
    target = spot if incident.other is None else spots[incident.other]
    if incident.name == "off-road":
        target = _nearest_edge(playback.scene, spot)
    if np.isfinite(target):
        turn, body = np.exp(1j * playback.heading[at, agent]), playback.scene.objects[agent]
        offset, half = (target - spot) / turn, np.array([body.length, body.width]) / 2
        spot += turn * complex(*np.clip([offset.real, offset.imag], -half, half))
    return np.array([spot.real, spot.imag])


def _nearest_edge(scene: Scene, spot: complex) -> complex:
    """The nearest point on any road edge, or `spot` in a scene without one."""
    points, nearest = scene.points[:, :2] @ [1, 1j], []
    for first, count in scene.roads[scene.roads["kind"] == EDGE][["first", "count"]].tolist():
        line = points[first : first + count]
        starts, steps = line[:-1], np.diff(line)
        along = ((spot - starts) * steps.conj()).real / np.maximum(abs(steps) ** 2, 1e-12)
        nearest += (starts + along.clip(0, 1) * steps).tolist()
    return min(nearest, key=lambda point: abs(point - spot), default=spot)


def _overlaps(playback: Playback, agent: int) -> np.ndarray:
    """(frames, objects): true-size boxes with no separating axis between them and the agent's."""
    length, width = playback.scene.objects.length / 2, playback.scene.objects.width / 2
    spots, turns = playback.x + 1j * playback.y, np.exp(1j * playback.heading)
    offset, own_turn = spots - spots[:, [agent]], turns[:, [agent]]
    between, mine, theirs = turns * own_turn.conj(), offset * own_turn.conj(), offset * turns.conj()
    cos, sin = abs(between.real), abs(between.imag)
    overlaps = (
        (abs(mine.real) < length[agent] + length * cos + width * sin)
        & (abs(mine.imag) < width[agent] + length * sin + width * cos)
        & (abs(theirs.real) < length + length[agent] * cos + width[agent] * sin)
        & (abs(theirs.imag) < width + length[agent] * sin + width[agent] * cos)
    )
    overlaps[:, agent] = False
    return overlaps
