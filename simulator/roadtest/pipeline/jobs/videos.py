"""Videos of stored episodes."""

import dataclasses
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from roadtest.errors import RoadtestError
from roadtest.files import link_or_copy, whole_file
from roadtest.pipeline.jobs import Work, log
from roadtest.pipeline.jobs.contents import Contents
from roadtest.pipeline.jobs.outdated import remove_outdated
from roadtest.pipeline.one_video import video_named
from roadtest.render.panel import load_panels
from roadtest.render.selection import COLUMNS, choose_scenes
from roadtest.render.settings import Render
from roadtest.render.video import write_video
from roadtest.results.stamps import read_stamp, write_stamp


def render(work: Work) -> None:
    """A video that fails is reported, and tried again by the next run. It stops nothing else."""
    study, (part, parts) = work.plan.study, work.job.part
    contents, settings = Contents(study), study.settings.render
    policy = next((name for name in work.job.policies if name not in contents.failures), None)
    shown = [behaviour.name for behaviour in study.behaviours if behaviour.render and policy]
    remove_outdated(contents, work.job.policies)
    fresh: set[tuple[str, str]] = set()  # drawn by this job
    with work.publishing() as publication:
        for behaviour, chosen in work.with_progress(_share(contents, policy, shown, part, parts).items()):
            assert policy
            missing = {}
            for scene, episode in chosen.items():
                # Under `classify` a scene's video is the same in all its classes.
                twins = [behaviour, *shown] if study.unsorted else [behaviour]
                drawn = (
                    name
                    for name in twins
                    if ((name, scene) in fresh or not work.plan.redraws)
                    and _is_drawn(contents, policy, name, scene)
                )
                if (source := next(drawn, None)) is None:
                    missing[scene] = episode
                    fresh.add((behaviour, scene))
                elif source != behaviour:
                    _link(contents, policy, scene, source, behaviour)
            for scene, error in _draw(work, contents, policy, behaviour, missing, settings):
                log.warning("No video of %s in %s: %s", policy, scene, error)
                publication.key = ""
            publication.add_all(
                work.layout.video(policy, behaviour, scene, settings.format) for scene in chosen
            )


def _share(
    contents: Contents, policy: str | None, behaviours: list[str], part: int, parts: int
) -> dict[str, dict[str, int]]:
    """One job's scenes of each class, with their episodes. All the classes of a scene go to the same job."""
    study, shares, numbers = contents.study, {}, dict[tuple[str, str], int]()
    for behaviour in behaviours:
        assert policy
        ranked = choose_scenes(
            contents.episodes.rows(policy, [behaviour], COLUMNS), study.settings.rendered_maps
        )
        owner = "" if study.unsorted else behaviour
        shares[behaviour] = {
            scene: episode
            for scene, episode in ranked.items()
            if numbers.setdefault((owner, scene), len(numbers)) % parts == part
        }
    return shares


def _link(contents: Contents, policy: str, scene: str, source: str, behaviour: str) -> None:
    study = contents.study
    drawn, path = (
        study.layout.video(policy, name, scene, study.settings.render.format) for name in (source, behaviour)
    )
    path.unlink(missing_ok=True)  # renaming one link of a file onto another does nothing
    with whole_file(path) as partial:
        link_or_copy(drawn, partial)
    write_stamp(study.layout, path, scene, _drive_key(contents, policy, behaviour, scene), study.look_key)


def render_one(work: Work) -> None:
    study, video = work.plan.study, video_named(work.plan.study, work.output)
    assert video
    contents, settings = Contents(study), replace(study.settings.render, format=work.output.suffix[1:])
    rows = (
        None
        if video.policy in contents.failures
        else contents.episodes.rows(video.policy, [video.behaviour], COLUMNS)
    )
    if rows is None or video.scene not in (worst := choose_scenes(rows, "all")):
        raise RoadtestError(
            f"{video.policy} drove no scene {video.scene} in {video.behaviour}. "
            f"{work.layout.table('excluded')} says why, if it was left out."
        )
    for _, error in _draw(
        work, contents, video.policy, video.behaviour, {video.scene: worst[video.scene]}, settings
    ):
        raise error


def _is_drawn(contents: Contents, policy: str, behaviour: str, scene: str) -> bool:
    study = contents.study
    stamp = read_stamp(
        study.layout, study.layout.video(policy, behaviour, scene, study.settings.render.format)
    )
    return bool(
        stamp
        and (stamp.drive, stamp.look) == (_drive_key(contents, policy, behaviour, scene), study.look_key)
    )


def _drive_key(contents: Contents, policy: str, behaviour: str, scene: str) -> str:
    return contents.study.video_key(
        policy, behaviour, contents.episodes.catalogue.classes[behaviour].key_of[scene]
    )


def _draw(
    work: Work, contents: Contents, policy: str, behaviour: str, chosen: Mapping[str, int], settings: Render
) -> Iterator[tuple[str, Exception]]:
    """Yields each scene whose video failed, and why."""
    if not chosen:
        return
    rows = contents.episodes.rows(policy, [behaviour])
    for panel in load_panels(contents.episodes, policy, behaviour, rows, chosen, settings.view):
        scene = panel.scene_name
        path = work.layout.video(policy, behaviour, scene, settings.format)
        try:
            path.unlink(missing_ok=True)
            write_video(
                path,
                [dataclasses.replace(panel, names_class=not contents.study.unsorted)],
                settings,
                work.threads,
            )
            write_stamp(
                work.layout,
                path,
                scene,
                _drive_key(contents, policy, behaviour, scene),
                contents.study.look_key,
            )
        except Exception as error:
            yield scene, error
