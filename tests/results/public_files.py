"""The public files of a results folder, from the real loop and judge, for drivers that are objects."""

import pyarrow as pa

from builders import map_of
from roadtest.driving.loop import run_episodes
from roadtest.driving.rows import episode_rows, labelled
from roadtest.driving.waves import Options
from roadtest.files import write_whole
from roadtest.judging.thresholds import Thresholds
from roadtest.results.layout import Layout
from roadtest.results.rollout_files import parquet_writer, rules_metadata, step_table
from roadtest.scenes.folders import map_name
from roadtest.scenes.scene import Scene


def publish_maps(results, behaviour, scenes):
    """Returns their rows of scenes.parquet."""
    rows = []
    for number, scene in enumerate(scenes):
        path = Layout(results).maps(behaviour) / map_name(number)
        write_whole(path, map_of(scene))
        row = {"behaviour": behaviour, "scene": scene.name, "map": str(path.relative_to(results))}
        rows.append(row | {"scene_hash": _hash(path), "notes": "; ".join(scene.notes) or None})
    return rows


def publish_drives(results, name, behaviour, scenes, policy, rules, excluded, episodes=1):
    """Returns each wave's rows, and adds those of excluded.parquet to the dict. The maps must be there."""

    def exclude(scene, reason):
        excluded[behaviour, scene] = {"behaviour": behaviour, "scene": scene, "reason": reason}

    layout, rows = Layout(results), []
    hashes = {scene.name: _hash(layout.maps(behaviour) / map_name(k)) for k, scene in enumerate(scenes)}
    for number, recording in enumerate(
        run_episodes(scenes, policy, rules, Options(episodes=episodes), exclude)
    ):
        rollouts = recording.rollouts
        names = pa.array([scene.name for scene in rollouts.scenes])
        for kind in ("rollouts", "traffic"):
            steps = labelled(step_table(rollouts, names, scored=kind == "rollouts"), name, behaviour)
            (folder := layout.trajectories(kind, name, behaviour)).mkdir(parents=True, exist_ok=True)
            with parquet_writer(
                folder / f"{number}.parquet", steps.schema.with_metadata(rules_metadata(rules))
            ) as writer:
                writer.write_table(steps)
        judged = labelled(episode_rows(rollouts, rules, Thresholds()), name, behaviour)
        rows.append(
            judged.append_column("scene_hash", [[hashes[scene] for scene in judged["scene"].to_pylist()]])
        )
    return rows


def _hash(path):
    return Scene.load(path).content_hash()
