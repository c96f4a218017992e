"""`roadtest render`: one scene of a results folder, with one policy or two."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from roadtest.analysis.names import find_policy
from roadtest.analysis.reading import map_paths, read_policies, read_table
from roadtest.checking import checked, nearest
from roadtest.errors import RoadtestError
from roadtest.files import file_name
from roadtest.render.panel import load_panels
from roadtest.render.selection import choose_scenes
from roadtest.render.settings import Render
from roadtest.render.video import write_video
from roadtest.scenes.formats.pufferdrive_map import content_hash
from roadtest.scenes.reading import read_scene


def render_scene(
    results: Path,
    scene: str,
    policies: Sequence[str],
    behaviour: str | None,
    episode: int | None,
    output: Path | None,
    look: Mapping[str, Any],
) -> Path:
    output = output or Path(f"{file_name(scene)}.mp4")
    if (suffix := output.suffix.lower().removeprefix(".")) not in ("mp4", "gif"):
        raise RoadtestError(f"{output} must end in .mp4 or .gif.")
    settings = checked({**look, "format": suffix}, Render, "render")
    known = read_policies(results)
    names = [find_policy(policy, known) for policy in policies]
    behaviour = _class_of(results, scene, behaviour)
    filters = [("policy", "in", names), ("behaviour", "=", behaviour), ("scene", "=", scene)]
    rows, maps = read_table(results, "episodes", filters=filters), map_paths(results, behaviour)
    if len(rows) and content_hash(read_scene(maps[scene])) != rows["scene_hash"][0].as_py():
        raise RoadtestError(f"{maps[scene]} has changed since {scene} was scored. Run the pipeline again.")
    if episode is None:
        last = (
            rows.filter([policy == names[-1] for policy in rows["policy"].to_pylist()]) if len(rows) else rows
        )
        episode = choose_scenes(last, "all").get(scene, 0)
    panels = [
        panel
        for name in names
        for panel in load_panels(results, name, behaviour, maps, rows, {scene: episode}, settings)
    ]
    write_video(output, panels, settings)
    return output


def _class_of(results: Path, scene: str, behaviour: str | None) -> str:
    rows = read_table(results, "scenes", ["behaviour", "scene", "scene_hash"]).to_pylist()
    hashes = {row["behaviour"]: row["scene_hash"] for row in rows if row["scene"] == scene}
    if not hashes:
        names = [row["scene"] for row in rows] or [""]
        raise RoadtestError(f"{results} has no scene {scene}. Did you mean {nearest(scene, names)}?")
    # One scene that lies in several classes is driven alike in all of them.
    if behaviour in hashes or (behaviour is None and len(set(hashes.values())) == 1):
        return behaviour or next(iter(hashes))
    raise RoadtestError(f"{scene} is in {', '.join(hashes)}: choose one with --class.")
