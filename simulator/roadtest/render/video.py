"""A video of one scene: one policy, or several side by side with a shared camera and clock."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from roadtest.errors import RoadtestError
from roadtest.render import cameras, captions, colours
from roadtest.render.agent_view import AgentView, agent_camera
from roadtest.render.canvas import Canvas, fill
from roadtest.render.encoding import encode
from roadtest.render.panel import Panel
from roadtest.render.settings import Render
from roadtest.render.world_view import WorldView, backdrops

MOST_PANELS = 2


def write_video(path: Path, panels: Sequence[Panel], settings: Render, threads: int = 1) -> None:
    """One frame for each step of the longest episode, in real time. Raises RoadtestError, leaving no file."""
    if not 1 <= len(panels) <= MOST_PANELS:
        raise RoadtestError(f"A video shows one policy or two, not {len(panels)}.")
    if len({panel.scene_name for panel in panels}) > 1:
        raise RoadtestError("Policies side by side must be in the same scene.")
    cv2.setNumThreads(threads)
    encode(path, pictures(panels, settings), settings, threads)


def pictures(panels: Sequence[Panel], settings: Render) -> Iterator[np.ndarray]:
    """The RGB frames. Each is drawn over the one before, so copy any that you keep."""
    unit = _unit(settings, len(panels))
    frames = np.arange(
        min(p.playback.frames[0] for p in panels), max(p.playback.frames[-1] for p in panels) + 1
    )
    picture = fill(np.empty((settings.height, settings.width, 3), np.uint8), colours.PAPER)
    top, legend_top = round(captions.HEADER * unit), settings.height - round(captions.LEGEND * unit)
    bottom, gap = legend_top - round(captions.FOOTER * unit), round(8 * unit)
    width = (settings.width + gap) // len(panels) - gap
    columns = [picture[:, k * (width + gap) :][:, :width] for k in range(len(panels))]
    size = np.array([width, bottom - top])

    views: Sequence[AgentView | WorldView]
    grounds: Sequence[Iterator[np.ndarray]]
    if settings.view == "agent":
        views = [AgentView(panel, unit) for panel in panels]
        camera, offsets = agent_camera(panels, size), np.zeros((len(panels), len(frames), 2), int)
        plain = fill(np.empty((size[1], size[0], 3), np.uint8), colours.GROUND)
        grounds = [itertools.repeat(plain)] * len(panels)
    else:
        views = [WorldView(panel, unit) for panel in panels]
        place_camera = cameras.follow if settings.view == "follow" else cameras.topdown
        camera, offsets = place_camera(panels, frames, size)
        if (offsets == offsets[0]).all():
            grounds = itertools.tee(backdrops(panels[0], camera, offsets[0], size, unit), len(panels))
        else:
            grounds = [backdrops(panel, camera, offsets[k], size, unit) for k, panel in enumerate(panels)]

    footers = [captions.Footer(panel, frames, unit) for panel in panels]
    for panel, column in zip(panels, columns, strict=True):
        captions.header(column[:top], panel, unit)
    captions.legend(
        picture[legend_top:], list(dict.fromkeys(n for view in views for n in view.legend())), unit
    )
    for index, frame in enumerate(frames.tolist()):
        for k, (footer, column) in enumerate(zip(footers, columns, strict=True)):
            column[top:bottom] = next(grounds[k])
            views[k].draw(Canvas(column[top:bottom], camera.moved(offsets[k, index])), frame)
            captions.scale_bar(column[top:bottom], camera.scale, unit)
            footer.draw(column[bottom:legend_top], frame)
        yield picture


def _unit(settings: Render, panels: int) -> float:
    """The size of a design pixel. Captions shrink more slowly than the picture, to stay legible."""
    share = min(settings.height / 720, settings.width / 1280 if panels > 1 else settings.width / 720)
    return max(share, min(share**0.3, settings.width / panels / 460))
