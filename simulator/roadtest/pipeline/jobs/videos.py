"""Videos of stored episodes."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from roadtest.errors import RoadtestError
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
    with work.publishing() as publication:
        earlier = 0
        for behaviour in work.with_progress(shown):
            assert policy
            ranked = choose_scenes(contents.episodes.rows(policy, [behaviour], COLUMNS), settings.maps)
            chosen = dict(list(ranked.items())[(part - earlier) % parts :: parts])
            earlier += len(ranked)
            missing = {
                scene: episode
                for scene, episode in chosen.items()
                if work.plan.redraws or not _is_drawn(contents, policy, behaviour, scene)
            }
            for scene, error in _draw(work, contents, policy, behaviour, missing, settings):
                log.warning("No video of %s in %s: %s", policy, scene, error)
                publication.key = ""
            publication.add_all(
                work.layout.video(policy, behaviour, scene, settings.format) for scene in chosen
            )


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
            write_video(path, [panel], settings, work.threads)
            write_stamp(
                work.layout,
                path,
                scene,
                _drive_key(contents, policy, behaviour, scene),
                contents.study.look_key,
            )
        except Exception as error:
            yield scene, error
