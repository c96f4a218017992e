"""What the search found in a scene, in a form that can be stored."""

import dataclasses
from typing import Any

import msgspec
import numpy as np

from roadtest.driving.rows import episode_rows
from roadtest.judging.rollouts import Rollouts, join_records
from roadtest.judging.spans import Spans
from roadtest.kernels.maps import BODY, STATE
from roadtest.kernels.tracks import STEP, TRACK
from roadtest.scenes.changes import with_logs
from roadtest.scenes.objects import Objects
from roadtest.scenes.scene import Scene
from roadtest.stress.changes import Change
from roadtest.stress.confirming import Examiner
from roadtest.stress.trials import Trial


class Find(msgspec.Struct):
    change: Change
    words: str
    row: dict[str, Any]  # the policy's failure, as in episodes.parquet
    holds_as_map: bool
    # By object, as bytes: what differs from the plain scene, and the STEP rows of the failed episode.
    bodies: dict[int, bytes]
    logs: dict[int, bytes]
    paths: dict[int, bytes]

    @classmethod
    def of(cls, examiner: Examiner, change: Change, failure: Trial) -> "Find":
        tester, plain = examiner.tester, examiner.plain.scene
        before, after = plain.objects, failure.scene.objects
        paths = {agent: steps.tobytes() for agent, steps in failure.paths.items()}
        bodies, logs = _differing(before.bodies, after.bodies), _differing(before.log, after.log)
        words, (old, new) = change.in_words(plain), (before[plain.sdc], after[plain.sdc])
        if moved := np.hypot(new.goal_x - old.goal_x, new.goal_y - old.goal_y):
            words += f", with the goal {moved:.0f} m nearer"
        find = cls(change, words, {}, examiner.holds_as_map(failure.scene), bodies, logs, paths)
        (find.row,) = episode_rows(find.rollouts(plain), tester.rules, tester.thresholds).to_pylist()
        return find

    def scene(self, plain: Scene) -> Scene:
        changed = with_logs(plain, {agent: np.frombuffer(log, STATE) for agent, log in self.logs.items()})
        bodies = plain.objects.bodies.copy()
        for agent, body in self.bodies.items():
            bodies[agent] = np.frombuffer(body, BODY)[0]
        return dataclasses.replace(changed, objects=Objects(bodies, changed.objects.log))

    def rollouts(self, plain: Scene) -> Rollouts:
        paths = [np.frombuffer(steps, STEP) for steps in self.paths.values()]
        tracks = np.zeros(len(paths), TRACK)
        tracks["agent"], tracks["count"] = list(self.paths), [len(steps) for steps in paths]
        tracks["first"], tracks["scored"] = Spans(tracks["count"]).first, tracks["agent"] == plain.sdc
        return Rollouts([self.scene(plain)], tracks, join_records(paths, STEP))


def _differing(before: np.ndarray, after: np.ndarray) -> dict[int, bytes]:
    pairs = ((old.tobytes(), new.tobytes()) for old, new in zip(before, after, strict=True))
    return {agent: new for agent, (old, new) in enumerate(pairs) if old != new}
