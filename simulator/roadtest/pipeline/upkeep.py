"""Looking after the files that Snakemake does not know of: maps, videos and abandoned partial files."""

import dataclasses
import os
from pathlib import Path

from roadtest.pipeline.keys import Keys
from roadtest.pipeline.plan import Plan
from roadtest.pipeline.records import Converted, Stamp, read_record
from roadtest.pipeline.runner import retry_next_run
from roadtest.scenes.folders import map_name

_OUR_FOLDERS = ("maps*", "rollouts", "traffic", "transitions", "videos", "tables", "plots", "report", ".work")


def with_lost_files_redone(plan: Plan) -> Plan:
    """Ask for a retry of each finished job whose maps or videos are not all there."""
    lost = {*_lost_maps(plan), *_lost_videos(plan)}
    for key in lost:
        retry_next_run(plan.layout, key)
    return dataclasses.replace(plan, retries=plan.retries | lost)


def _lost_maps(plan: Plan) -> list[str]:
    keys, lost = Keys(plan), []
    for dialect in plan.dialects:
        for behaviour in plan.behaviours:
            present = _names_in(plan.layout.maps(dialect, behaviour.folder))
            for shard, indices in enumerate(plan.shards(behaviour.scenes)):
                path = plan.layout.converted(dialect, behaviour.folder, shard)
                absent = [i for i in indices if not behaviour.scenes[i].ready and map_name(i) not in present]
                if absent and path.exists():
                    written = read_record(path, Converted).hashes
                    if any(behaviour.scenes[index].name in written for index in absent):
                        lost.append(keys.convert(dialect, behaviour, shard))
    return lost


def _lost_videos(plan: Plan) -> list[str]:
    keys, lost = Keys(plan), []
    for candidate, behaviour, part in plan.video_jobs:
        path = plan.layout.rendered(candidate.folder, behaviour.folder, part)
        present = _names_in(plan.layout.video(candidate.folder, behaviour.folder, "any", "mp4").parent)
        if path.exists() and not present.issuperset(read_record(path, list[str])):
            lost.append(keys.videos(candidate, behaviour, part))
    return lost


def _names_in(folder: Path) -> set[str]:
    return {entry.name for entry in os.scandir(folder) if entry.is_file()} if folder.is_dir() else set()


def remove_outdated_videos(plan: Plan) -> None:
    """Remove those that show a drive which the tables no longer hold."""
    keys, stamps = Keys(plan), plan.layout.work / "stamps"
    candidates = {candidate.folder: candidate for candidate in plan.candidates}
    behaviours = {behaviour.folder: behaviour for behaviour in plan.behaviours}
    scenes = {(each.folder, scene.name): scene for each in plan.behaviours for scene in each.scenes}
    for path in list(stamps.rglob("*.json")):
        stamp = read_record(path, Stamp) if path.is_file() else None
        if stamp and stamp.policy in candidates and stamp.behaviour in behaviours:
            scene = scenes.get((stamp.behaviour, stamp.scene))
            if (
                not scene
                or keys.drive_of(candidates[stamp.policy], behaviours[stamp.behaviour], scene) != stamp.drive
            ):
                (plan.layout.results / "videos" / path.relative_to(stamps).with_suffix("")).unlink(
                    missing_ok=True
                )
                path.unlink()


def remove_partial_files(plan: Plan) -> None:
    """A killed job leaves its hidden, half-written files behind."""
    for folder in _OUR_FOLDERS:
        for path in plan.layout.results.glob(f"{folder}/**/.*.[0-9]*.part"):
            path.unlink(missing_ok=True)
