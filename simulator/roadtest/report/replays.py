"""Writing replays: the policy's episodes in a scene, those that it is compared with, and the human's."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from roadtest.driving.playback import Playback, playback_of
from roadtest.judging.thresholds import Thresholds
from roadtest.report.changes import Comparison, Comparisons
from roadtest.report.data_files import DataFiles
from roadtest.report.outcomes import FLAGS, Episodes, SceneRows, episode_flags, episode_scores
from roadtest.report.replay_choice import Examples, Pick
from roadtest.report.replay_data import episode_data, human_playback, scene_data
from roadtest.results.breaks import Passed
from roadtest.results.reader import Reader
from roadtest.scenes.scene import Scene

MOST_EPISODES = 8  # of one scene, each with all its agents


class Result(NamedTuple):
    failed: bool
    collided: bool
    score: float
    human_events: str | None


SceneResults = dict[tuple[int, int], Result]  # by episode and agent


@dataclass
class Replays:
    results: Reader
    scenes: SceneRows
    episodes: Episodes
    comparisons: Comparisons
    thresholds: Thresholds
    files: DataFiles
    # Many replays share a scene and its human: the names of their files, by all that those depend on.
    _shared: dict[Hashable, str] = field(default_factory=dict)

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

    def write(self, policy: str, rows: Sequence[int], examples: Examples) -> dict[int, list[dict[str, Any]]]:
        """For each row, the files of the policy's episodes, then of the same episodes of its comparisons."""
        comparisons = self.comparisons.get(policy, ())
        results = {name: self._results(name, rows) for name in (policy, *(pair.old for pair in comparisons))}
        named = defaultdict(list)  # by the scene's name, which all its rows have
        for row, episode in chain.from_iterable(examples):
            named[self.scenes.names[row]].append(episode)
        wanted = {
            row: _most_telling(row, policy, results, comparisons, named[self.scenes.names[row]])
            for row in results[policy]
        }
        replays: dict[int, list[dict[str, Any]]] = defaultdict(list)
        for driver, known in results.items():
            # Others are shown only beside the policy's own episodes.
            shown = {row: wanted[row] for row in known if row in (wanted if driver == policy else replays)}
            for row, episode, playback in self._playbacks(driver, shown):
                entry = {"policy": driver, "episode": episode, "file": self.episode_file(row, playback)}
                if driver == policy:
                    events = {agent: known[row][episode, agent].human_events for agent in playback.tracks}
                    entry["human"] = self._human_file(row, playback, events)
                replays[row].append(entry)
        return replays

    def write_finds(self, policy: str, broken: Sequence[Passed]) -> dict[tuple[str, str], dict[str, Any]]:
        """Each of its finds beside its unchanged episode, by the scene's name and hash."""
        by_row = {self.scenes.row(passed.behaviour, passed.scene): passed for passed in broken}
        replays = {}
        for row, _, plain in self._playbacks(policy, {row: [0] for row in by_row}):
            passed = by_row[row]
            assert passed.find
            replays[passed.scene, passed.scene_hash] = {
                "changed": self.episode_file(row, passed.failure()),
                "unchanged": self.episode_file(row, plain),
                "events": passed.find.row["events"],
                "altered": {"agent": passed.find.change.agent, "kind": passed.find.change.kind},
            }
        return replays

    def episode_file(self, row: int, playback: Playback) -> str:
        """An episode in the scene of a row, which may have been changed."""
        scene = self._scene_file(row, playback.scene)
        return self.files.add(episode_data(playback, self.thresholds) | {"scene": scene})

    def _scene_file(self, row: int, scene: Scene) -> str:
        # A condition or a protocol changes the log, but never the roads.
        key = (self.scenes.names[row], self.scenes.hashes[row], hash(scene.objects.log.tobytes()))
        return self._once(key, lambda: scene_data(scene))

    def _human_file(self, row: int, playback: Playback, events: Mapping[int, str | None]) -> str:
        human = human_playback(playback)
        scene = self._scene_file(row, human.scene)

        def content() -> dict[str, Any]:
            data = episode_data(human, self.thresholds)
            for agent, text in events.items():
                data["agents"][agent]["events"] = text
            return data | {"scene": scene, "driven": []}

        return self._once((scene, human.frames[0], human.rules.values.goal_radius, *events.items()), content)

    def _once(self, key: Hashable, content: Callable[[], Any]) -> str:
        if key not in self._shared:
            self._shared[key] = self.files.add(content())
        return self._shared[key]

    def _playbacks(self, policy: str, wanted: Mapping[int, list[int]]) -> Iterator[tuple[int, int, Playback]]:
        """Each of these rows' episodes that is stored."""
        classes: dict[str, dict[str, int]] = defaultdict(dict)
        for row in wanted:
            classes[self.scenes.behaviours[row]][self.scenes.names[row]] = row
        for behaviour, rows in classes.items():
            for rules, rollouts in self.results.episodes(policy).rollouts(policy, behaviour, rows):
                for index, scene in enumerate(rollouts.scenes):
                    tracks, row = rollouts.tracks[rollouts.tracks["scene"] == index], rows[scene.name]
                    for episode in wanted[row]:
                        if len(own := tracks[tracks["episode"] == episode]):
                            yield row, episode, playback_of(rollouts, own, policy, rules)

    def _results(self, policy: str, rows: Sequence[int]) -> dict[int, SceneResults]:
        """How each of the policy's attempts at these scenes went, if it drove them as they are today."""
        table = self.episodes.of(policy, ["episode", "agent", "human_events"])
        located, outdated = self.scenes.locate(table)
        wanted = np.flatnonzero(np.isin(located, rows) & ~outdated)
        table = table.take(wanted)
        flags, scores = episode_flags(table, outdated[wanted]).tolist(), np.nan_to_num(episode_scores(table))
        results: dict[int, SceneResults] = defaultdict(dict)
        for k, (row, attempt) in enumerate(zip(located[wanted].tolist(), table.to_pylist(), strict=True)):
            failed, collided = (bool(flags[k] & FLAGS[name]) for name in ("failed", "collided"))
            result = Result(failed, collided, scores[k], attempt.get("human_events"))
            results[row][attempt["episode"], attempt["agent"]] = result
        return results


def _most_telling(
    row: int,
    policy: str,
    results: Mapping[str, Mapping[int, SceneResults]],
    comparisons: Sequence[Comparison],
    named: Sequence[int],
) -> list[int]:
    """Of a scene's episodes: those that findings name, those that show its change, and then the worst."""

    def interest(attempt: tuple[int, int]) -> tuple[bool | float, ...]:
        own = results[policy][row][attempt]
        shows_change = [
            row in (pair.broken if own.failed else pair.fixed)
            and results[pair.old].get(row, {}).get(attempt, own).failed != own.failed
            for pair in comparisons
        ]
        return (attempt[0] in named, *shows_change, own.failed, own.collided, -own.score)

    ranked = sorted(sorted(results[policy][row]), key=interest, reverse=True)
    return list(dict.fromkeys(episode for episode, _ in ranked))[:MOST_EPISODES]
