"""A video that is asked for by its path."""

from pathlib import Path
from typing import NamedTuple

from roadtest.checking import hint
from roadtest.errors import SettingsError
from roadtest.files import file_name, policy_folder
from roadtest.pipeline.study import Study
from roadtest.results.stamps import read_stamp


class Video(NamedTuple):
    path: Path
    policy: str
    behaviour: str
    scene: str
    scene_key: int


def video_named(study: Study, path: Path) -> Video | None:
    """None if the path is not that of a video."""
    videos = study.layout.videos
    if not path.is_relative_to(videos) or len(path.relative_to(videos).parts) < 3:
        return None
    policy = _named(
        "policy",
        str(path.parent.parent.relative_to(videos)),
        {policy_folder(name): name for name in study.policies},
    )
    classes = {file_name(behaviour.name): behaviour for behaviour in study.behaviours}
    behaviour = classes[_named("class", path.parent.name, {name: name for name in classes})]
    sources = {file_name(source.name): source for source in behaviour.sources or study.unsorted}
    if not (source := sources.get(path.stem)):
        raise SettingsError(
            f"{policy} drove no scene {path.stem} in {behaviour.name}. {hint(path.stem, sources)}"
        )
    return Video(path, policy, behaviour.name, source.name, source.key)


def remove_if_outdated(study: Study, video: Video) -> None:
    """Snakemake takes a file that exists for a current one."""
    stamp, drive = (
        read_stamp(study.layout, video.path),
        study.video_key(video.policy, video.behaviour, video.scene_key),
    )
    if not stamp or (stamp.drive, stamp.look) != (drive, study.look_key):
        video.path.unlink(missing_ok=True)


def _named(kind: str, folder: str, names: dict[str, str]) -> str:
    if folder not in names:
        raise SettingsError(f"This evaluation has no {kind} {folder}. {hint(folder, names)}")
    return names[folder]
