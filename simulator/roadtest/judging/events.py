"""All that happened to an agent in an episode, in order: the column `events`, and how to read it.

The column is text, such as `6 collision vehicle 2 not_at_fault; 41 offroad; 90 missed_goal`. Nothing here
decides what counts: the events are those behind the other columns. assets/events.js reads the same text.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roadtest.judging.measurements import Measurements
from roadtest.judging.metrics import road, traffic_rules
from roadtest.judging.rollouts import Rollouts
from roadtest.judging.spans import Spans
from roadtest.kernels import maps, tracks
from roadtest.kernels.judging import ARTEFACT

# Events of one frame stand in this order.
NAMES = COLLISION, OFFROAD, RED_LIGHT, GOAL, MISSED_GOAL = (
    "collision",
    "offroad",
    "red_light",
    "goal",
    "missed_goal",
)
AT_FAULT, NOT_AT_FAULT, AN_ARTEFACT = "at_fault", "not_at_fault", "artefact"
CLEAR_FRAMES = 10  # without a contact before the next is a new event, as a car along a kerb flickers
_KINDS = {maps.PEDESTRIAN: "pedestrian", maps.CYCLIST: "cyclist"}


class Event(NamedTuple):
    frame: int
    name: str
    # Of a collision, as far as the protocol tells:
    kind: str | None = None
    other: int | None = None  # an index into the scene's objects
    fault: str | None = None


def kind_name(kind: int) -> str:
    return _KINDS.get(kind, "vehicle")


def read_events(text: str) -> list[Event]:
    events = []
    for part in text.split("; "):
        frame, name, kind, other, fault, *_ = *part.split(), None, None, None
        events.append(Event(int(frame), name, kind, None if other is None else int(other), fault))
    return events


def judged_events(measured: Measurements) -> np.ndarray:
    """The text for each scored track and each human."""
    spans, frames, subjects = measured.spans, measured.poses["step"], measured.first_probe
    events: list[list[Event]] = [[] for _ in measured.records]
    hits = measured.hits[measured.hits["subject"] < subjects]
    for subject, frame, other, collision_type, at_fault in hits.tolist():
        kind = measured.scenes[measured.scene[subject]].objects.bodies["kind"][other]
        fault = AN_ARTEFACT if collision_type == ARTEFACT else AT_FAULT if at_fault else NOT_AT_FAULT
        events[subject].append(Event(frame, COLLISION, kind_name(kind), other, fault))
    for subject, frame in _onsets(road.offroad_poses(measured), frames, spans):
        events[subject].append(Event(frame, OFFROAD))
    for subject, on_red in traffic_rules.frames_on_red(measured).items():
        events[subject] += [Event(frame, RED_LIGHT) for frame in on_red]
    ends = zip(events[:subjects], frames[spans.last].tolist(), measured.arrived.tolist(), strict=False)
    return np.array(
        [_text([*own, Event(end, GOAL if arrived else MISSED_GOAL)]) for own, end, arrived in ends], object
    )


def native_events(rollouts: Rollouts) -> np.ndarray:
    """The text for each scored track, from PufferDrive's flags. It names only the first object hit."""
    spans, steps, scenes = rollouts.scored_spans, rollouts.scored_steps, rollouts.scored["scene"]
    frames, events = steps["step"], list[list[Event]]([] for _ in scenes)
    counted = spans.position > 0  # contact in the starting frame is not
    for track, frame in _onsets(counted & (steps["contact"] == tracks.COLLISION), frames, spans):
        if events[track]:
            events[track].append(Event(frame, COLLISION))
        else:
            other = int(rollouts.native["collided_with"][track])
            kind = rollouts.scenes[scenes[track]].objects.bodies["kind"][other]
            events[track].append(Event(frame, COLLISION, kind_name(kind), other))
    for track, frame in _onsets(counted & (steps["contact"] == tracks.OFFROAD), frames, spans):
        events[track].append(Event(frame, OFFROAD))
    for track, frame in _onsets(steps["at_goal"] != 0, frames, spans, clear_frames=1):
        events[track].append(Event(frame, GOAL))
    for track in np.flatnonzero(~spans.any(steps["at_goal"] != 0)).tolist():
        events[track].append(Event(int(frames[spans.last[track]]), MISSED_GOAL))
    return np.array([_text(own) for own in events], object)


def _onsets(
    flags: np.ndarray, frames: np.ndarray, spans: Spans, clear_frames: int = CLEAR_FRAMES
) -> Iterator[tuple[int, int]]:
    """The track and frame of each flagged row that follows `clear_frames` without a flag."""
    rows = np.flatnonzero(flags)
    track, frame = np.searchsorted(spans.first, rows, "right") - 1, frames[rows]
    new = (np.diff(track, prepend=-1) != 0) | (np.diff(frame, prepend=0) > clear_frames)
    return zip(track[new].tolist(), frame[new].tolist(), strict=True)


def _text(events: list[Event]) -> str:
    events.sort(key=lambda event: (event.frame, NAMES.index(event.name), event.other or 0))
    return "; ".join(" ".join(str(word) for word in event if word is not None) for event in events)
