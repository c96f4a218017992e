"""Sending each figure and video to Weights & Biases and TensorBoard, once.

Each training run, and each policy outside one, becomes a run in the tracker. A ledger records what it holds.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from roadtest.analysis.names import runs, series_name
from roadtest.files import file_name
from roadtest.judging.metrics.score import SCORE_VERSION
from roadtest.render.selection import COLUMNS, choose_scenes
from roadtest.render.settings import Format
from roadtest.report.track_ledger import Ledger, Sent, short_digest
from roadtest.report.track_settings import Track
from roadtest.report.track_writers import (
    AGENT_STEPS,
    CHECKPOINT_NUMBER,
    Clip,
    Entry,
    Run,
    RunGone,
    TensorBoard,
    Update,
    VideosRefused,
    Wandb,
    Writer,
)
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader

PREFIX = "driving_behaviours"


def track(results: Reader, settings: Track) -> bool:
    """Log what the tables and videos hold and the trackers do not yet. Returns whether they kept it all."""
    writers: list[Writer] = [TensorBoard(results.layout)] if settings.tensorboard else []
    writers += [Wandb(results.layout, settings)] if settings.wandb else []
    figures, kept = _figures(results), []
    for writer in writers:
        for run, infos in _runs(results.plain_policies):
            now = {info.policy: Sent(_step(run, info), figures[info.policy]) for info in infos}
            kept.append(_Sender(results, writer, run, now, settings.videos).update())
    return all(kept)


@dataclass(frozen=True)
class _Sender:
    """Brings one run of one tracker up to date."""

    results: Reader
    writer: Writer
    run: Run
    now: dict[str, Sent]  # by policy
    most_videos: int

    @property
    def _path(self) -> Path:
        return self.results.layout.ledger(short_digest(self.writer.place, self.run.name, self.run.axis))

    def update(self) -> bool:
        ledger = Ledger.read(self._path) if self.writer.holds(self.run) else Ledger()
        # A tracker cannot take a point back, so figures that changed (more scenes, say) start a new run.
        # So do points of checkpoints that have gone, if they were judged in another way.
        judging = SCORE_VERSION, self.results.repaired
        if ledger.agrees_with(self.now) and (
            ledger.judging == judging or ledger.policies.keys() <= self.now.keys()
        ):
            ledger.judging = judging
            with suppress(RunGone):
                return self._add_to(ledger)
        return self._add_to(Ledger(judging=judging))

    def _add_to(self, ledger: Ledger) -> bool:
        last_step = max((sent.step for sent in ledger.policies.values()), default=None)
        videos_before = {policy: deepcopy(sent.videos) for policy, sent in ledger.policies.items()}
        if not (entries := list(_news(self.results, ledger, self.now, self.most_videos))):
            return True
        latest = max(reversed(ledger.policies.values()), key=lambda sent: sent.step)
        update = Update(ledger.id, entries, last_step, Entry(latest.step, latest.figures, {}))
        try:
            kept = self.writer.write(self.run, update)
        except VideosRefused:
            for policy, sent in ledger.policies.items():
                sent.videos = videos_before.get(policy, {})
            ledger.save(self._path)
            raise
        if kept:
            ledger.save(self._path)
        return kept


def _step(run: Run, info: PolicyInfo) -> int:
    return (info.agent_steps if run.axis == AGENT_STEPS else info.checkpoint_step) or 0


def _runs(policies: Sequence[PolicyInfo]) -> Iterator[tuple[Run, list[PolicyInfo]]]:
    numbered = runs(policies)
    known = all(info.agent_steps is not None for infos in numbered.values() for info in infos)
    for (name, variant), infos in numbered.items():
        axis = AGENT_STEPS if all(info.agent_steps is not None for info in infos) else CHECKPOINT_NUMBER
        yield Run(series_name(name, variant), axis, infos[-1].group), infos
    in_runs = {info.policy for infos in numbered.values() for info in infos}
    for info in policies:
        if info.policy not in in_runs:  # it stands at 0, on the axis of the runs beside it
            yield (
                Run(info.policy, AGENT_STEPS if known or info.agent_steps else CHECKPOINT_NUMBER, None),
                [info],
            )


def _figures(results: Reader) -> dict[str, dict[str, float]]:
    """Each policy's means, and the number of scenes in each class, by tag."""
    figures: dict[str, dict[str, float]] = defaultdict(dict)
    table = results.table("summary", ["policy", "behaviour", "metric", "n", "mean"])
    for policy, behaviour, metric, n, mean in zip(*table.to_pydict().values(), strict=True):
        if mean is not None:
            figures[policy][_tag(behaviour, metric)] = mean
        if metric == "success":
            figures[policy][_tag(behaviour, "n")] = n
    return figures


def _news(results: Reader, ledger: Ledger, now: dict[str, Sent], most_videos: int) -> Iterator[Entry]:
    """What the ledger lacks, in the order of its steps. It is entered in the ledger on the way."""
    for policy, current in now.items():
        ledger.policies.setdefault(policy, Sent(current.step))
    for policy in sorted(now, key=lambda policy: ledger.policies[policy].step):
        sent = ledger.policies[policy]
        scalars = {tag: value for tag, value in now[policy].figures.items() if tag not in sent.figures}
        sent.figures |= scalars
        clips = {}
        for behaviour, scene, path in _videos(results, policy) if most_videos else ():
            scenes = sent.videos.setdefault(behaviour, [])
            if scene not in scenes and len(scenes) < most_videos:
                scenes.append(scene)
                clips[_video_tag(behaviour, len(scenes))] = Clip(path, f"{scene}, {policy}")
        if scalars or clips:
            yield Entry(sent.step, scalars, clips)


def _videos(results: Reader, policy: str) -> Iterator[tuple[str, str, Path]]:
    """The class, scene and file of each of a policy's videos, failures first."""
    folder = results.layout.videos_of(policy)
    files = {
        path.with_suffix(""): path for kind in sorted(get_args(Format)) for path in folder.glob(f"*/*.{kind}")
    }
    if not files:
        return
    episodes = results.rows(policy, COLUMNS)
    classes = episodes["behaviour"].to_pylist()
    for behaviour in dict.fromkeys(classes):
        own = folder / file_name(behaviour)
        for scene in choose_scenes(episodes.filter([name == behaviour for name in classes]), "all"):
            if path := files.get(own / file_name(scene)):
                yield behaviour, scene, path


def _tag(behaviour: str, name: str) -> str:
    return f"{PREFIX}/{file_name(behaviour)}/{name}"


def _video_tag(behaviour: str, number: int) -> str:
    return _tag(behaviour, "render" if number == 1 else f"render_{number}")
