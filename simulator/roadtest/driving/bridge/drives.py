"""Scenes in, rollouts out: one checkpoint's episodes in the user's simulator."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from roadtest.driving.bridge.checks import TRIAL_TASK, Sight, street
from roadtest.driving.bridge.maps import Handover, hand_over, touches_unseen
from roadtest.driving.bridge.process import SLOTS, Checkpoint, Child, ChildFailure, Driven, World
from roadtest.driving.external.columns import COLLIDED_UNSEEN
from roadtest.driving.external.rollouts import external_batches
from roadtest.driving.external.steps import FOREIGN_STEP, BadTrajectory, foreign_steps
from roadtest.engine.participants import SOLO, NotDrivable, choose_participants
from roadtest.engine.rules import Rules
from roadtest.engine.streams import stream_key
from roadtest.errors import PolicyError
from roadtest.judging.rollouts import Rollouts, join_records
from roadtest.scenes.content import FRAME_SECONDS
from roadtest.scenes.objects import Objects
from roadtest.scenes.scene import Scene

RESPAWN, STAY = 0, 2  # PufferDrive's goal_behavior
# The simulator's goal is this much smaller, so that rounding cannot stop a car just short of ours.
GOAL_MARGIN = 0.002
_SURPRISE = 3.0  # metres by which a move may differ from the last, in a swerve at speed
_ADVICE = {
    "file": "its file cannot be loaded ({}). If it holds more than the weights, give its entry a `loader`",
    "shapes": "it does not fit the network that the simulator's settings make: {}. Give simulator.settings "
    "the options of its training command, or give its entry a `loader`",
    "build": "building it raised {}",
    "policy": "it gave {}",
}


@dataclass
class _Trip:
    """A scene's episodes, as they come in."""

    scene: Scene
    handover: Handover
    steps: list[np.ndarray] = field(default_factory=list)
    failure: str = ""


@dataclass(frozen=True)
class Bridge:
    child: Child
    sight: Sight
    checkpoint: Checkpoint
    rules: Rules  # from `external_rules`, with a control mode and an episode that a map can hold
    episodes: int = 1
    seed: int = 0

    def batches(self, scenes: Iterable[Scene], exclude: Callable[[Scene, str], None]) -> Iterator[Rollouts]:
        """As `external_batches`. Raises PolicyError if the fault is not a scene's."""
        unseen: dict[int, np.ndarray] = {}

        def driven() -> Iterator[tuple[Scene, np.ndarray]]:
            for trip in self._trips(scenes, exclude):
                if trip.failure:
                    exclude(trip.scene, BadTrajectory(trip.scene, trip.failure).reason)
                else:
                    unseen[id(trip.scene)] = trip.handover.unseen
                    yield trip.scene, join_records(trip.steps, FOREIGN_STEP)

        for rollouts in external_batches(driven(), self.rules, exclude):
            masks, touched = [unseen.pop(id(scene)) for scene in rollouts.scenes], []
            for index, agent, first, count in rollouts.scored[["scene", "agent", "first", "count"]].tolist():
                steps = rollouts.steps[first : first + count]
                touched.append(touches_unseen(rollouts.scenes[index], masks[index], agent, steps))
            yield replace(rollouts, native={**rollouts.native, COLLIDED_UNSEEN: np.array(touched, bool)})

    def _trips(self, scenes: Iterable[Scene], exclude: Callable[[Scene, str], None]) -> Iterator[_Trip]:
        """Episodes are driven together while their agents fit the slots."""
        group: list[tuple[_Trip, int]] = []
        for scene in scenes:
            try:
                participants = choose_participants(scene, self.rules)
            except NotDrivable as refusal:
                exclude(scene, refusal.reason)
                continue
            agents = participants.objects[: participants.agents]
            trip = _Trip(scene, hand_over(scene, agents, self.rules.values.init_steps, self.sight))
            for episode in range(self.episodes):
                if sum(len(other.handover.agents) for other, _ in group) + len(agents) > SLOTS:
                    yield from self._finished(group)
                    group = []
                group.append((trip, episode))
        yield from self._finished(group)

    def _finished(self, group: list[tuple[_Trip, int]]) -> list[_Trip]:
        """Nothing is assumed of who caused a crash: each episode is tried again, alone."""
        if group and self._attempt(group):
            for trip, episode in group:
                if not trip.failure and (failure := self._attempt([(trip, episode)])):
                    self._refuse_unless_the_scenes(failure)
                    trip.failure = f"it is missing, as the simulator failed on it: {failure}"
        return [trip for trip, episode in group if episode == self.episodes - 1]

    def _attempt(self, group: list[tuple[_Trip, int]]) -> ChildFailure | None:
        values, worlds, row = self.rules.values, [], 0
        for trip, episode in group:
            seed = stream_key(self.seed, trip.scene.name, episode) % 2**31
            worlds.append(World(trip.handover.map, len(trip.handover.agents), seed))
        solo = values.control_mode == SOLO
        task = {
            # Its own control_wosac removes some traffic, and the map's marks say who is driven anyway.
            "control_mode": "control_agents"
            if values.control_mode == "control_wosac"
            else values.control_mode,
            # A car that stayed at its goal would be in the others' way. One that has respawned is invisible.
            "goal_behavior": STAY if solo else RESPAWN,
            "goal_radius": values.goal_radius - GOAL_MARGIN,
            "goal_speed": values.max_goal_speed,
        }
        try:
            driven = self.child.drive(
                worlds, values.episode_length - 1 - values.init_steps, task, self.checkpoint
            )
        except ChildFailure as failure:
            if failure.stage in _ADVICE:
                raise PolicyError(_ADVICE[failure.stage].format(failure)) from None
            self.child.stop()  # its memory may be spoilt
            return failure
        for trip, episode in group:
            for agent in trip.handover.agents.tolist():
                trip.steps.append(self._course(trip, agent, episode, driven, row))
                row += 1
        return None

    def _refuse_unless_the_scenes(self, failure: ChildFailure) -> None:
        if failure.stage == "killed":
            raise PolicyError(
                f"its simulator was stopped from outside, perhaps for lack of memory: {failure}"
            )
        try:
            self.child.drive([street(1)], 3, TRIAL_TASK, self.checkpoint)
        except ChildFailure as again:
            raise PolicyError(f"its simulator fails with it even on an empty street: {again}") from None

    def _course(self, trip: _Trip, agent: int, episode: int, driven: Driven, row: int) -> np.ndarray:
        """FOREIGN_STEP records, in the scene's own coordinates and frames."""
        start, (x, y) = self.rules.values.init_steps, trip.handover.origin
        steps = foreign_steps(
            start + np.arange(len(driven.x)),
            driven.x[:, row].astype(float) + x,
            driven.y[:, row].astype(float) + y,
            (driven.heading[:, row].astype(float) + np.pi) % (2 * np.pi) - np.pi,
            agent=agent,
            episode=episode,
            reward=driven.reward[:, row],
            value=driven.value[:, row],
        )[: trip.scene.last_frame + 1 - start]
        if not np.isfinite([steps["x"], steps["y"], steps["heading"]]).all():
            trip.failure = "it is missing, as the simulator gave NaN or infinity as a pose"
        elif self.rules.values.control_mode != SOLO:
            return _until_respawn(steps, trip.scene.objects[agent], self.rules.values.goal_radius)
        return steps


def _until_respawn(steps: np.ndarray, car: Objects, radius: float) -> np.ndarray:
    """An arriving car is back at its start within the step. The pose that is lost repeats its last move."""
    x, y, heading, logged = steps["x"], steps["y"], steps["heading"], car.log[steps["step"][0]]
    dx = np.diff(x, prepend=x[0] - FRAME_SECONDS * float(logged["vx"]))
    dy = np.diff(y, prepend=y[0] - FRAME_SECONDS * float(logged["vy"]))
    beyond_x, beyond_y = x + dx - car.goal_x, y + dy - car.goal_y
    arriving = np.hypot(beyond_x, beyond_y) < radius + _SURPRISE
    arriving[1:] &= (x[1:] != x[0]) | (y[1:] != y[0])
    arriving[0] &= np.hypot(dx[0], dy[0]) > GOAL_MARGIN  # or else it has just not set off
    if not len(jumps := np.flatnonzero(arriving[:-1] & (x[1:] == x[0]) & (y[1:] == y[0]))):
        return steps
    last = jumps[0]
    within = min(1.0, (radius - GOAL_MARGIN) / max(np.hypot(beyond_x[last], beyond_y[last]), GOAL_MARGIN))
    x[last + 1], y[last + 1] = car.goal_x + within * beyond_x[last], car.goal_y + within * beyond_y[last]
    heading[last + 1], steps["value"][last + 1] = heading[last], np.nan
    return steps[: last + 2]
