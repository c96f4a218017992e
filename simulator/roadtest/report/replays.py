"""Writing replays: the scene, the policy's drive, the drives it is compared with, and the human's."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from roadtest.judging.thresholds import Thresholds
from roadtest.report.changes import Comparison, Comparisons
from roadtest.report.data_files import DataFiles
from roadtest.report.outcomes import FLAGS, Episodes, SceneRows, episode_flags, episode_scores
from roadtest.report.replay_choice import Pick
from roadtest.report.replay_data import drive_data, human_playback, scene_data
from roadtest.results.reader import Reader, playbacks

Attempt = tuple[int, int]  # an episode and an agent
Result = dict[str, Any]  # an attempt's flags, score and _EVENTS

_EVENTS = ("collision_step", "collided_with", "at_fault_step", "offroad_step", "red_light_step")


@dataclass
class Replays:
    results: Reader
    scenes: SceneRows
    episodes: Episodes
    comparisons: Comparisons
    thresholds: Thresholds
    files: DataFiles
    # Many replays share a scene and its human drive: the names of their files, by scene row and agent.
    _shared: dict[tuple[int, int], dict[str, str]] = field(default_factory=dict)

    def choose(self, picks: Iterable[Pick], limit: int) -> dict[str, list[int]]:
        """The first `limit` picks whose files are still there, as rows by policy.

        A scene that stands in several classes counts once, and can be opened from each.
        """
        originals, copies = self.scenes.originals(), defaultdict(list)
        source = self.results.episodes()
        for row, original in enumerate(originals):
            if source.has_scene(self.scenes.behaviours[row], self.scenes.names[row]):
                copies[original].append(row)
        stored: dict[tuple[str, str], bool] = {}
        taken: dict[Pick, None] = {}
        for policy, row in picks:
            if len(taken) == limit:
                break
            if (key := (policy, self.scenes.behaviours[row])) not in stored:
                stored[key] = self.results.episodes(policy).has_rollouts(*key)
            if stored[key] and row in copies[originals[row]]:
                taken[policy, originals[row]] = None
        chosen: dict[str, list[int]] = defaultdict(list)
        for policy, original in taken:
            chosen[policy] += copies[original]
        return chosen

    def write(self, policy: str, rows: Sequence[int]) -> dict[int, dict[str, Any]]:
        """What the page needs to find the replay of each row."""
        comparisons = self.comparisons.get(policy, ())
        results = {name: self._results(name, rows) for name in (policy, *(each.old for each in comparisons))}
        attempts = {row: _most_telling(row, policy, results, comparisons) for row in results[policy]}
        replays: dict[int, dict[str, Any]] = {}
        for driver, known in results.items():
            # Others are shown in the same episode, and only beside the policy's own drive.
            rows = [
                row
                for row in (attempts if driver == policy else replays)
                if attempts[row] in known.get(row, ())
            ]
            for behaviour in dict.fromkeys(self.scenes.behaviours[row] for row in rows):
                named = {
                    self.scenes.names[row]: row for row in rows if self.scenes.behaviours[row] == behaviour
                }
                episodes = {name: attempts[row][0] for name, row in named.items()}
                for playback in playbacks(self.results.episodes(driver), driver, behaviour, episodes):
                    row = named[playback.scene.name]
                    episode, agent = attempts[row]
                    playback = replace(playback, ego=agent)
                    if (row, agent) not in self._shared:
                        self._shared[row, agent] = {
                            "scene": self.files.add(scene_data(playback.scene)),
                            "human": self.files.add(drive_data(human_playback(playback), self.thresholds)),
                        }
                    replay = replays.setdefault(row, {"episode": episode, "agent": agent, "drives": []})
                    replay |= self._shared[row, agent]
                    drive = drive_data(playback, self.thresholds) | known[row][episode, agent]
                    replay["drives"].append({"policy": driver, "file": self.files.add(drive)})
        return replays

    def _results(self, policy: str, rows: Sequence[int]) -> dict[int, dict[Attempt, Result]]:
        """How each of the policy's attempts at these scenes went, if it drove them as they are today."""
        table = self.episodes.of(policy, ["episode", "agent", *_EVENTS])
        located, outdated = self.scenes.locate(table)
        wanted = np.flatnonzero(np.isin(located, rows) & ~outdated)
        table = table.take(wanted)
        flags, scores = episode_flags(table, outdated[wanted]).tolist(), episode_scores(table).tolist()
        found: dict[int, dict[Attempt, Result]] = defaultdict(dict)
        for k, (row, episode) in enumerate(zip(located[wanted].tolist(), table.to_pylist(), strict=True)):
            events = {name: episode.get(name) for name in _EVENTS}
            found[row][episode["episode"], episode["agent"]] = events | {
                "flags": flags[k],
                "score": scores[k],
            }
        return found


def _most_telling(
    row: int,
    policy: str,
    results: Mapping[str, Mapping[int, Mapping[Attempt, Result]]],
    comparisons: Sequence[Comparison],
) -> Attempt:
    """Of a scene's episodes and agents: one that shows the scene's change, or else the worst."""

    def interest(attempt: Attempt) -> tuple[bool | float, ...]:
        own = results[policy][row][attempt]
        failed = bool(own["flags"] & FLAGS["failed"])
        shows_change = [
            row in (each.broken if failed else each.fixed)
            and (old := results[each.old].get(row, {}).get(attempt)) is not None
            and bool(old["flags"] & FLAGS["failed"]) != failed
            for each in comparisons
        ]
        return (*shows_change, failed, bool(own["flags"] & FLAGS["collided"]), -np.nan_to_num(own["score"]))

    return max(sorted(results[policy][row]), key=interest)
