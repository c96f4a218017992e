"""Sending each figure and video to Weights & Biases and TensorBoard, once.

Each training run, and each policy outside one, becomes a run in the tracker. A ledger records what it holds.
"""

import hashlib
import math
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import msgspec

from roadtest.analysis.names import runs, series_name
from roadtest.errors import RoadtestError
from roadtest.files import file_name, write_whole
from roadtest.judging.metrics.score import SCORE_VERSION
from roadtest.render.selection import COLUMNS, choose_scenes
from roadtest.render.settings import Format
from roadtest.report.track_settings import Track
from roadtest.report.track_writers import AGENT_STEPS, CHECKPOINT_NUMBER, Clip, Entry, Run, TensorBoard, Wandb
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader

PREFIX = "driving_behaviours"


class _Sent(msgspec.Struct):
    step: int
    digest: str  # of its figures
    videos: dict[str, list[str]] = {}  # the scenes of each class, in the order of their tags


class _Ledger(msgspec.Struct):
    """What one run of one tracker holds."""

    id: str = msgspec.field(default_factory=lambda: uuid.uuid4().hex[:12])
    policies: dict[str, _Sent] = {}
    judging: tuple[int, bool] = (1, False)  # the score's version, and whether the logs were repaired


def track(results: Reader, settings: Track) -> None:
    """Log what the tables and videos hold and the trackers do not yet."""
    writers: list[TensorBoard | Wandb] = [TensorBoard(results.layout)] if settings.tensorboard else []
    writers += [Wandb(results.layout, settings)] if settings.wandb else []
    if not writers:
        return
    figures, judging = _figures(results), (SCORE_VERSION, results.repaired)
    for run, infos in _runs(results.policies):
        steps = {
            i.policy: (i.agent_steps if run.axis == AGENT_STEPS else i.checkpoint_step) or 0 for i in infos
        }
        now = {
            policy: _Sent(step, _digest(sorted(figures[policy].items()))) for policy, step in steps.items()
        }
        for writer in writers:
            path = results.layout.ledger(_digest(writer.place, run.name, run.axis))
            ledger = _read_ledger(path) if writer.holds(run) else _Ledger()
            # A tracker cannot take a point back, so figures that changed (more scenes, say) start a new run.
            if any(_differs(now[policy], sent) for policy, sent in ledger.policies.items() if policy in now):
                ledger = _Ledger()
            # So do points of checkpoints that have gone, if they were judged in another way.
            if ledger.judging != judging and ledger.policies.keys() - now.keys():
                ledger = _Ledger()
            last = _last_steps(ledger)
            entries = list(_news(results, ledger, now, figures, settings.videos))
            if writer.needs_order and any(e.step <= last.get(tag, -1) for e in entries for tag in _kinds(e)):
                ledger, last = _Ledger(), {}
                entries = list(_news(results, ledger, now, figures, settings.videos))
            if entries and writer.write(run, ledger.id, entries, afresh=not last):
                ledger.judging = judging
                write_whole(path, msgspec.json.encode(ledger))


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


def _news(
    results: Reader,
    ledger: _Ledger,
    now: dict[str, _Sent],
    figures: dict[str, dict[str, float]],
    most_videos: int,
) -> Iterator[Entry]:
    """What the ledger lacks, in the order of its steps. It is entered in the ledger on the way."""
    for policy, current in sorted(now.items(), key=lambda item: item[1].step):
        scalars = {} if policy in ledger.policies else figures[policy]
        sent = ledger.policies.setdefault(policy, _Sent(current.step, current.digest))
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


def _differs(now: _Sent, sent: _Sent) -> bool:
    # Agent steps come from the run's mean pace so far, which can drift a little as it trains.
    return now.digest != sent.digest or not math.isclose(now.step, sent.step, rel_tol=0.01)


def _last_steps(ledger: _Ledger) -> dict[str, int]:
    """The highest step sent: of each video tag, and under PREFIX of the figures."""
    last = {}
    for sent in sorted(ledger.policies.values(), key=lambda sent: sent.step):
        last[PREFIX] = sent.step
        for behaviour, scenes in sent.videos.items():
            last |= {_video_tag(behaviour, k + 1): sent.step for k in range(len(scenes))}
    return last


def _kinds(entry: Entry) -> list[str]:
    return [*entry.clips, *[PREFIX] * bool(entry.scalars)]


def _read_ledger(path: Path) -> _Ledger:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Ledger)
    except FileNotFoundError:
        return _Ledger()
    except msgspec.DecodeError as error:
        raise RoadtestError(f"{path} is damaged ({error}). Delete it to log its run again.") from None


def _tag(behaviour: str, name: str) -> str:
    return f"{PREFIX}/{file_name(behaviour)}/{name}"


def _video_tag(behaviour: str, number: int) -> str:
    return _tag(behaviour, "render" if number == 1 else f"render_{number}")


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:20]
