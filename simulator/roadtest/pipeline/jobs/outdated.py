"""Removing the videos of drives that the results no longer hold."""

import functools
from collections.abc import Iterable
from pathlib import Path

from roadtest.files import file_name
from roadtest.hashing import digest
from roadtest.pipeline.jobs.contents import Contents
from roadtest.results.migration import Version1
from roadtest.results.stamps import Stamp, remove_outdated_videos, write_stamp


def remove_outdated(contents: Contents, policies: Iterable[str]) -> None:
    study, classes = contents.study, contents.episodes.catalogue.classes
    behaviours, version_1 = (
        {file_name(name): name for name in classes},
        Version1(study.layout, study.recorded_settings),
    )

    def holds(policy: str, video: Path, stamp: Stamp) -> bool:
        if not (behaviour := behaviours.get(stamp.behaviour)):  # a class that has gone is left to `clean`
            return True
        if (scene := classes[behaviour].key_of.get(stamp.scene)) is None:
            return False
        drive, scene_hash = (
            study.video_key(policy, behaviour, scene),
            contents.packs.entries[scene].scene_hash,
        )
        if stamp.size is None and version_1.drove(
            policy, study.policies[policy].info.sha256, stamp.scene, scene_hash
        ):
            write_stamp(study.layout, video, stamp.scene, drive, look="")
            return True
        return stamp.drive == drive

    for policy in policies:
        key = digest(study.drivers[policy], study.judging_key, study.classes_key)
        remove_outdated_videos(study.layout, policy, key, functools.partial(holds, policy))
