"""Reading users' files of trajectories, and judging a shard of their scenes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import pyarrow as pa

from roadtest.analysis.names import counted
from roadtest.driving.external.columns import COLLIDED_UNSEEN, CUT_SHORT, cut_short_notice
from roadtest.driving.external.files import file_steps
from roadtest.driving.external.rollouts import external_batches, external_rules
from roadtest.driving.recording import Recording
from roadtest.driving.rows import episode_rows
from roadtest.engine.rules import Rules
from roadtest.errors import TrajectoryError
from roadtest.hashing import file_hash
from roadtest.judging.rollouts import Rollouts
from roadtest.pipeline.jobs import Work, log
from roadtest.pipeline.jobs.extras import ExtraMetrics
from roadtest.pipeline.jobs.loading import PassingFault
from roadtest.pipeline.study import Driver, TrajectoryFile
from roadtest.results.drives import DriveWriter
from roadtest.results.foreign_steps import Start, StoredSteps, save_steps
from roadtest.results.packs import Packs
from roadtest.results.records import record_pieces, save
from roadtest.results.store import STARTS, STEPS_INDEX, piece
from roadtest.scenes.scene import Scene

Exclude = Callable[[Scene, str], None]


def read_trajectories(work: Work) -> None:
    """A file that is not as it was planned leaves no piece, so that the next run reads it again."""
    work.output.mkdir(parents=True, exist_ok=True)
    for file in work.with_progress(work.job.files):
        if _is_as_planned(file):
            save_steps(work.output, file.key, file_steps(Path(file.path)))
        if not _is_as_planned(file):
            for path in work.output.glob(piece(file.key, "*")):
                path.unlink()
    record_pieces(work.layout, work.output, work.output.name)


def _is_as_planned(file: TrajectoryFile) -> bool:
    try:
        return file_hash(file.path) == file.sha256
    except OSError:
        return False


def judge_trajectories(work: Work, driver: Driver, keys: list[int], extras: ExtraMetrics) -> None:
    """Writes the same pieces as a policy that is driven here. Raises PolicyError if its files are refused."""
    candidate = work.plan.study.policies[driver.policy]
    steps, rules = (
        _stored_steps(work, candidate.trajectories),
        external_rules(candidate.env_for(driver.episode_length)),
    )

    def batches(scenes: Iterable[Scene], exclude: Exclude) -> Iterator[Rollouts]:
        return external_batches(((scene, steps.of(scene.name)) for scene in scenes), rules, exclude)

    judge_batches(work, driver, keys, extras, rules, batches)


def judge_batches(
    work: Work,
    driver: Driver,
    keys: list[int],
    extras: ExtraMetrics,
    rules: Rules,
    batches: Callable[[Iterable[Scene], Exclude], Iterator[Rollouts]],
) -> None:
    """`batches` gives the rollouts of some scenes, wherever they were driven."""
    study = work.plan.study
    packs = Packs(work.inputs_from("convert"), study.settings.repair_logs)  # whatever the run's protocol
    key_of, excluded, starts, causes = dict[int, int](), dict[int, str](), dict[int, Start](), []

    unseen = 0

    def shard() -> Iterator[Scene]:
        for key in work.with_progress(keys):
            scene = packs.scene(key)
            key_of[id(scene)] = key
            yield scene

    def exclude(scene: Scene, reason: str) -> None:
        excluded[key_of[id(scene)]] = reason

    with closing(DriveWriter(work.output, driver.key, rules)) as writer:
        # An empty batch comes first, so that its files exist even if nothing can be scored.
        for rollouts in chain([Rollouts.empty()], batches(shard(), exclude)):
            own = [key_of[id(scene)] for scene in rollouts.scenes]
            rows, scenes = episode_rows(rollouts, rules, study.settings.metrics), pa.array(own, pa.int64())
            writer.add_recording(Recording(rollouts, [], []), scenes)
            rows = extras.add_to(rows, rollouts, rules, own)
            writer.add_rows(rows.set_column(0, "scene", scenes.take(rollouts.scored["scene"])))
            starts |= zip(own, _starts(rollouts), strict=True)
            causes += rows[CUT_SHORT].chunks
            unseen += sum(rows[COLLIDED_UNSEEN].to_pylist()) if COLLIDED_UNSEEN in rollouts.native else 0
        writer.finish(study.scoring_key, excluded)
    save(work.output / piece(driver.key, STARTS), starts)
    if notice := cut_short_notice(pa.chunked_array(causes, pa.string())):
        log.warning("%s: %s", driver.policy, notice)
    if unseen:
        notice = f"it hit an object that its simulator did not show it in {counted(unseen, 'episode')}"
        log.warning("%s: %s. See the column %s.", driver.policy, notice, COLLIDED_UNSEEN)


def _stored_steps(work: Work, files: tuple[TrajectoryFile, ...]) -> StoredSteps:
    stored = {
        path.name: path for folder in work.inputs_from("read_trajectories") for path in folder.iterdir()
    }
    parts = [f"in {Path(file.path).name}, " * (len(files) > 1) for file in files]
    for part, file in zip(parts, files, strict=True):
        if piece(file.key, STEPS_INDEX) not in stored:
            raise PassingFault(f"{part}it could not be opened, or it changed during the evaluation")
    steps = StoredSteps([stored[piece(file.key, STEPS_INDEX)] for file in files])
    for part, index in zip(parts, steps.indexes, strict=True):
        if index.refusal:
            raise TrajectoryError(part + index.refusal)
    return steps


def _starts(rollouts: Rollouts) -> Iterator[Start]:
    for index, scene in enumerate(rollouts.scenes):
        tracks = rollouts.scored[rollouts.scored["scene"] == index]
        yield Start(
            int(rollouts.steps["step"][tracks["first"][0]]), bool((tracks["agent"] == scene.sdc).all())
        )
