"""The calls to Weights & Biases and TensorBoard. Both are optional, so they are imported late."""

import importlib
import logging
import os
import re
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
RESUMES_OFFLINE = (0, 32)
# wandb finishes a run without an error whatever became of its data. Only its log tells.
_LOST_FIGURES = re.compile(rb'"level":"ERROR.*filestream: fatal')
_LOST_VIDEOS = re.compile(rb'"level":"ERROR.*(media/|CreateRunFiles)')
_NO_SUCH_RUN = re.compile("does not exist|doesn't exist|not been initialized|created and deleted")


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


class Update(NamedTuple):
    run_id: str
    entries: Sequence[Entry]  # in the order of their steps
    last_step: int | None  # the highest that the tracker holds; None starts the run afresh
    latest: Entry  # the figures at the run's highest step, whenever they were sent


class RunGone(RoadtestError):
    """The tracker no longer has a run that was to be continued."""


class VideosRefused(RoadtestError):
    """The tracker took the figures, but not all the videos."""


class Wandb:
    def __init__(self, layout: Layout, settings: Track) -> None:
        self.wandb, self.results, self.settings = _extra("wandb"), layout.results, settings
        self.place = f"wandb/{settings.entity}/{settings.project}"

    def holds(self, run: Run) -> bool:
        return True

    def write(self, run: Run, update: Update) -> bool:
        """Returns whether the entries were kept, which under WANDB_MODE=disabled they are not."""
        wandb = self.wandb
        try:
            with self._open(run, update) as session:
                session.define_metric(run.axis, hidden=True)
                session.define_metric("*", step_metric=run.axis)
                for step, scalars, clips in update.entries:
                    videos = {
                        tag: wandb.Video(os.fspath(path), caption, format=path.suffix[1:])
                        for tag, (path, caption) in clips.items()
                    }
                    session.log({run.axis: step} | scalars | videos)
                # By itself the summary takes what was logged last, which may be an earlier checkpoint.
                session.summary.update({run.axis: update.latest.step} | update.latest.scalars)
                if session.disabled:
                    return False
                log = Path(session.settings.log_internal)
        except wandb.Error as error:
            raise RoadtestError(f"Weights & Biases did not take {run.name}: {error}") from error
        if _LOST_FIGURES.search(logged := log.read_bytes()):
            raise RoadtestError(f"Weights & Biases refused the figures of {run.name}: {log} says why.")
        if _LOST_VIDEOS.search(logged) and any(entry.clips for entry in update.entries):
            raise VideosRefused(f"Weights & Biases refused videos of {run.name}: {log} says why.")
        return True

    def _open(self, run: Run, update: Update) -> Any:
        wandb, continued = self.wandb, update.last_step is not None
        offline = wandb.setup().settings.mode in ("offline", "dryrun")
        if offline and tuple(map(int, wandb.__version__.split(".")[:2])) < RESUMES_OFFLINE:
            raise RoadtestError(
                f"Offline, wandb {wandb.__version__} cannot add to a run, and syncing would lose points. "
                "Upgrade it: pip install --upgrade wandb"
            )
        # With "allow", wandb would try to create a deleted run again, which its server refuses for ever.
        resume = None if not continued else "allow" if offline else "must"
        try:
            return wandb.init(
                project=self.settings.project,
                entity=self.settings.entity,
                name=run.name,
                group=run.group,
                job_type="roadtest",
                id=update.run_id,
                resume=resume,
                dir=os.fspath(self.results),
                # The job's console, machine and checkout say nothing about the policy.
                settings=wandb.Settings(
                    console="off", x_disable_stats=True, x_disable_meta=True, disable_git=True
                ),
            )
        except wandb.Error as error:
            if continued and _NO_SUCH_RUN.search(str(error)):
                raise RunGone(str(error)) from error
            raise


class TensorBoard:
    place = "tensorboard"

    def __init__(self, layout: Layout) -> None:
        _extra("tensorboard")
        self.folder = layout.tensorboard

    def holds(self, run: Run) -> bool:
        return bool(self._files(run))

    def write(self, run: Run, update: Update) -> bool:
        from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        earlier = self._files(run)
        # Readers take the files in the order of their names.
        number = max((int(file.name.split(".")[3]) + 1 for file in earlier), default=0)
        path = self.folder / run.axis / file_name(run.name) / f"events.out.tfevents.{number:010}.roadtest"
        # TensorBoard takes a step back for a restart, and drops the later points. So they are written again,
        # from its own files, since the tables may have lost their checkpoints.
        steps_back = update.last_step is not None and update.entries[0].step < update.last_step
        loaded = (
            event for file in earlier if steps_back for event in LegacyEventFileLoader(str(file)).Load()
        )
        events = [event for event in loaded if event.HasField("summary")]
        # Not `whole_file`: a running TensorBoard would read its hidden file too.
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            events += [_event(entry, Path(scratch)) for entry in update.entries]
            with Path(scratch, "part").open("wb") as file:
                records = RecordWriter(file)
                records.write(Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString())
                for event in sorted(events, key=lambda event: event.step):
                    records.write(event.SerializeToString())
            Path(scratch, "part").replace(path)
        for stale in earlier if steps_back or update.last_step is None else ():
            stale.unlink()
        return True

    def _files(self, run: Run) -> list[Path]:
        return sorted((self.folder / run.axis / file_name(run.name)).glob("events.out.tfevents.*.roadtest"))


Writer = Wandb | TensorBoard


def _event(entry: Entry, scratch: Path) -> Any:
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.compat.proto.summary_pb2 import Summary

    values = [Summary.Value(tag=tag, simple_value=value) for tag, value in entry.scalars.items()]
    for tag, clip in entry.clips.items():
        try:
            values.append(Summary.Value(tag=tag, image=Summary.Image(**_gif(clip.path, scratch))))
        except (RoadtestError, OSError) as error:
            logging.getLogger("roadtest").warning("TensorBoard gets no %s: %s", clip.path, error)
    return Event(wall_time=time.time(), step=entry.step, summary=Summary(value=values))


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
