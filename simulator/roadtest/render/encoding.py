"""From RGB pictures to an H.264 or GIF file, through the ffmpeg of imageio-ffmpeg."""

import fcntl
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import imageio_ffmpeg
import numpy as np
import psutil

from roadtest.errors import RoadtestError
from roadtest.files import whole_file
from roadtest.render.colours import palette
from roadtest.render.settings import Render
from roadtest.scenes.content import FRAME_SECONDS

# Flat drawings gain little from x264's searches, which take most of its time.
# OpenCV converts to YUV with the BT.601 matrix. Unless told so, players assume BT.709 and shift the colours.
_MP4 = (
    "-c:v libx264 -preset ultrafast -deblock 0:0 -qp 23 -movflags +faststart "
    "-x264-params colormatrix=smpte170m:colorprim=bt709:transfer=iec61966-2-1 -f mp4"
)
# A fixed palette saves a pass. The last frame stays for 1.5 s before the loop starts again.
_GIF = "paletteuse=dither=none:diff_mode=rectangle -final_delay 150 -f gif"
_PACE_FRAMES = 5
# Otherwise glibc fetches fresh pages from the system for every frame that ffmpeg reads.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}


def encode(path: Path, pictures: Iterable[np.ndarray], settings: Render, threads: int) -> None:
    gif = settings.format == "gif"
    with _scratch(path) as folder:
        inputs = _raw_input("pipe:", "rgb24" if gif else "yuv420p", settings.width, settings.height)
        if gif:
            _ffmpeg(path, inputs + _palette_input(folder), f"-filter_complex {_GIF}", threads, pictures)
        else:
            frames = (cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420) for picture in pictures)
            _ffmpeg(path, inputs, _MP4, threads, frames)


def convert_to_gif(video: Path, path: Path, most_width: int) -> None:
    shrink = f"[0]scale='min(iw,{most_width})':-1:flags=area[small];[small][1]"
    with _scratch(path) as folder:
        inputs = ["-threads", "1", "-i", f"file:{video}", *_palette_input(folder)]
        _ffmpeg(path, inputs, f"-filter_complex {shrink}{_GIF}", 1)


@contextmanager
def _scratch(path: Path) -> Iterator[Path]:
    """A temporary folder for the making of `path`, which any error names."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
    except OSError as error:
        raise RoadtestError(f"Cannot write {path}: {error}") from error


def _raw_input(source: str, pixels: str, width: int, height: int) -> list[str]:
    options = f"-threads 1 -f rawvideo -pix_fmt {pixels} -s {width}x{height} -r {1 / FRAME_SECONDS:g}"
    return [*options.split(), "-i", source]


def _palette_input(folder: Path) -> list[str]:
    (folder / "palette").write_bytes(np.array(palette(), np.uint8).tobytes())
    return _raw_input(f"file:{folder}/palette", "rgb24", 16, 16)


def _ffmpeg(
    path: Path, inputs: list[str], output: str, threads: int, frames: Iterable[np.ndarray] = ()
) -> None:
    try:
        program = imageio_ffmpeg.get_ffmpeg_exe()
    except RuntimeError as error:
        raise RoadtestError(str(error)) from error
    options = f"-y -nostdin -v error -filter_threads {threads} -filter_complex_threads {threads}"
    command = [program, *options.split(), *inputs, "-threads", str(threads), *output.split()]
    with whole_file(path) as partial:
        status, messages = _run([*command, f"file:{partial}"], frames, threads)
        if status:
            cause = " ".join(messages.splitlines()[:3])
            raise RoadtestError(f"Cannot write {path}: ffmpeg stopped with status {status}. {cause}")


def _run(command: list[str], frames: Iterable[np.ndarray], threads: int) -> tuple[int, str]:
    """Returns ffmpeg's status and messages, which also say why, if it stops reading."""
    with tempfile.TemporaryFile("w+", errors="replace") as messages:  # a pipe could fill up and stall it
        ffmpeg = subprocess.Popen(
            command, stdin=subprocess.PIPE, stderr=messages, env=_KEEP_MEMORY | os.environ
        )
        with suppress(BrokenPipeError), ffmpeg:
            assert ffmpeg.stdin
            with suppress(AttributeError, OSError):  # only Linux can widen a pipe, and only up to a quota
                fcntl.fcntl(ffmpeg.stdin, fcntl.F_SETPIPE_SZ, 2**20)
            for frame in _paced(frames, psutil.Process(ffmpeg.pid), threads):
                ffmpeg.stdin.write(frame.data)
        messages.seek(0)
        return ffmpeg.returncode, messages.read()


def _paced(frames: Iterable[np.ndarray], ffmpeg: psutil.Process, threads: int) -> Iterator[np.ndarray]:
    """Drawing and encoding overlap, so rest whenever together they have had more than `threads` cores."""
    started, drawn_before = time.monotonic(), time.process_time()
    for count, frame in enumerate(frames, start=1):
        yield frame
        if count % _PACE_FRAMES == 0:
            with suppress(psutil.Error):  # it has died, which the next write finds
                busy = time.process_time() - drawn_before + sum(ffmpeg.cpu_times()[:2])
                time.sleep(max(busy / threads - (time.monotonic() - started), 0))
