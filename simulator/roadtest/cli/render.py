from pathlib import Path
from typing import Annotated

from typer import Option

from roadtest.cli.options import ResultsFolder
from roadtest.errors import RoadtestError
from roadtest.files import file_name


def render(
    scene: str,
    policy: Annotated[list[str], Option(help="Give it twice for two policies side by side.")],
    behaviour: Annotated[
        str | None, Option("--class", help="Needed if several classes have the scene.")
    ] = None,
    episode: Annotated[int | None, Option(help="By default the last policy's worst.")] = None,
    stress: Annotated[
        bool, Option("--stress", help="Show the failure that `stress` found, beside the unchanged episode.")
    ] = False,
    view: Annotated[str, Option(help="topdown, follow or agent.")] = "topdown",
    output: Annotated[Path | None, Option(help="An .mp4 or .gif file. By default <scene>.mp4.")] = None,
    width: int = 1280,
    height: int = 720,
    results: ResultsFolder = Path("results"),
) -> None:
    """Make one video of one scene, from the stored trajectories."""
    from roadtest.analysis.scored_names import scored_policies
    from roadtest.checking import checked
    from roadtest.render.panel import broken_panel, load_panels
    from roadtest.render.selection import choose_scenes
    from roadtest.render.settings import Render
    from roadtest.render.video import write_video
    from roadtest.results.breaks import broken_scenes
    from roadtest.results.episodes import StoredEpisodes
    from roadtest.results.reader import Reader

    output = output or Path(f"{file_name(scene)}.mp4")
    if (suffix := output.suffix.lower().removeprefix(".")) not in ("mp4", "gif"):
        raise RoadtestError(f"{output} must end in .mp4 or .gif.")
    settings = checked({"view": view, "width": width, "height": height, "format": suffix}, Render, "render")
    reader = Reader(results)
    names, behaviour = scored_policies(reader, policy), reader.class_of(scene, behaviour)
    if stress and (names[1:] or episode):
        raise RoadtestError("--stress shows one policy, in its first episode.")
    episode = 0 if stress else episode
    rows = {name: reader.episodes(name).rows(name, [behaviour]) for name in names}
    chosen = {scene: choose_scenes(rows[names[-1]], "all").get(scene, 0) if episode is None else episode}
    panels = [
        panel
        for name in names
        for panel in load_panels(reader.episodes(name), name, behaviour, rows[name], chosen, settings.view)
    ]
    if stress:
        scene_hash = panels[0].row["scene_hash"]
        finds = [passed for passed in broken_scenes(reader, names[0]) if passed.scene_hash == scene_hash]
        if not finds:
            raise RoadtestError(f"`stress` has found no change that breaks {names[0]} in {scene}.")
        panels.append(broken_panel(finds[0], settings.view))
    write_video(output, panels, settings)
    if isinstance(stored := reader.episodes(names[-1]), StoredEpisodes):
        stored.adopt_video(output, names[-1], behaviour, scene)
    print(output)
