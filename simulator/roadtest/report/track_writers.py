"""The calls to Weights & Biases and TensorBoard. Both are optional, so they are imported late."""

import importlib
import io
import logging
import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from roadtest.errors import RoadtestError
from roadtest.files import file_name
from roadtest.render.encoding import convert_to_gif
from roadtest.report.track_settings import Track
from roadtest.results.layout import Layout

AGENT_STEPS, CHECKPOINT_NUMBER = "agent_steps", "checkpoint_number"
TENSORBOARD_WIDTH = 800  # pixels; it takes videos only as GIFs, inside its event files


class Run(NamedTuple):
    name: str
    axis: str
    group: str | None


class Clip(NamedTuple):
    path: Path
    caption: str


class Entry(NamedTuple):
    """What is logged at one step, by tag."""

    step: int
    scalars: dict[str, float]
    clips: dict[str, Clip]


class Wandb:
    needs_order = False  # the axis is a metric of our own, not its ever-rising step

    def __init__(self, layout: Layout, settings: Track) -> None:
        self.wandb, self.results, self.settings = _extra("wandb"), layout.results, settings
        self.place = f"wandb/{settings.entity}/{settings.project}"

    def holds(self, run: Run) -> bool:
        return True

    def write(self, run: Run, run_id: str, entries: Sequence[Entry], afresh: bool) -> bool:
        """Returns whether the entries were kept, which under WANDB_MODE=disabled they are not."""
        wandb = self.wandb
        try:
            # The job's console, machine and checkout say nothing about the policy.
            quiet = wandb.Settings(console="off", x_disable_stats=True, x_disable_meta=True, disable_git=True)
            with wandb.init(
                project=self.settings.project,
                entity=self.settings.entity,
                name=run.name,
                group=run.group,
                job_type="roadtest",
                id=run_id,
                resume=None if afresh else "allow",
                dir=os.fspath(self.results),
                settings=quiet,
            ) as session:
                session.define_metric(run.axis, hidden=True)
                session.define_metric("*", step_metric=run.axis)
                for step, scalars, clips in entries:
                    videos = {
                        tag: wandb.Video(os.fspath(path), caption, format=path.suffix[1:])
                        for tag, (path, caption) in clips.items()
                    }
                    session.log({run.axis: step} | scalars | videos)
                return not session.disabled
        except wandb.Error as error:
            raise RoadtestError(f"Weights & Biases did not take {run.name}: {error}") from error


class TensorBoard:
    needs_order = True  # it takes a step back for a restart, and drops what came after it
    place = "tensorboard"

    def __init__(self, layout: Layout) -> None:
        _extra("tensorboard")
        self.folder = layout.tensorboard

    def holds(self, run: Run) -> bool:
        return bool(self._files(run))

    def write(self, run: Run, run_id: str, entries: Sequence[Entry], afresh: bool) -> bool:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.compat.proto.summary_pb2 import Summary
        from tensorboard.summary.writer.record_writer import RecordWriter

        earlier = self._files(run)
        # Readers take the files in the order of their names.
        number = max((int(file.name.split(".")[3]) + 1 for file in earlier), default=0)
        path = self.folder / run.axis / file_name(run.name) / f"events.out.tfevents.{number:010}.roadtest"
        # Not `whole_file`: a running TensorBoard would read its hidden file too.
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            records = RecordWriter(content := io.BytesIO())
            records.write(Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString())
            for step, scalars, clips in entries:
                values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
                for tag, clip in clips.items():
                    try:
                        image = Summary.Image(**_gif(clip.path, Path(scratch)))
                        values.append(Summary.Value(tag=tag, image=image))
                    except (RoadtestError, OSError) as error:
                        logging.getLogger("roadtest").warning("TensorBoard gets no %s: %s", clip.path, error)
                event = Event(wall_time=time.time(), step=step, summary=Summary(value=values))
                records.write(event.SerializeToString())
            Path(scratch, "part").write_bytes(content.getbuffer())
            Path(scratch, "part").replace(path)
        for stale in earlier if afresh else ():
            stale.unlink()
        return True

    def _files(self, run: Run) -> list[Path]:
        return list((self.folder / run.axis / file_name(run.name)).glob("events.out.tfevents.*.roadtest"))


def _gif(video: Path, scratch: Path) -> dict[str, Any]:
    if video.suffix != ".gif":
        convert_to_gif(video, scratch / "video.gif", TENSORBOARD_WIDTH)
        video = scratch / "video.gif"
    with Image.open(video) as gif:
        return {
            "width": gif.width,
            "height": gif.height,
            "colorspace": 3,
            "encoded_image_string": video.read_bytes(),
        }


def _extra(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise RoadtestError(
            f"Setting track.{name} is on, but {name} cannot be imported ({error}). "
            f"Install it: pip install {name}"
        ) from error
