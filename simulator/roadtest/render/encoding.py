"""From RGB pictures to an H.264 or GIF file, through the ffmpeg of imageio-ffmpeg."""

import contextlib
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import cv2
import imageio_ffmpeg
import numpy as np

from roadtest.errors import RoadtestError
from roadtest.files import whole_file
from roadtest.render.colours import palette
from roadtest.render.settings import Render
from roadtest.scenes.scene import FRAME_SECONDS

# OpenCV converts to YUV with the BT.601 matrix. Unless told so, players assume BT.709 and shift the colours.
_MP4 = (
    "-c:v libx264 -preset veryfast -crf 21 -profile:v high -movflags +faststart "
    "-x264-params colormatrix=smpte170m:colorprim=bt709:transfer=iec61966-2-1 -f mp4"
)
# A fixed palette lets frames stream through. The last one stays for 1.5 s before the loop starts again.
_GIF = "paletteuse=dither=none:diff_mode=rectangle -final_delay 150 -f gif"


def encode(path: Path, pictures: Iterable[np.ndarray], settings: Render, threads: int) -> None:
    if settings.format == "gif":
        source = _raw_input("-", "rgb24", settings.width, settings.height)
        _write(path, source, f"-filter_complex {_GIF}", pictures, threads)
    else:
        source = _raw_input("-", "yuv420p", settings.width, settings.height)
        _write(path, source, _MP4, (cv2.cvtColor(p, cv2.COLOR_RGB2YUV_I420) for p in pictures), threads)


def convert_to_gif(video: Path, path: Path, most_width: int) -> None:
    shrink = f"[0]scale='min(iw,{most_width})':-1:flags=area[small];[small][1]"
    _write(path, ["-threads", "1", "-i", f"file:{video}"], f"-filter_complex {shrink}{_GIF}", [], 1)


def _write(path: Path, source: list[str], output: str, frames: Iterable[np.ndarray], threads: int) -> None:
    try:
        with whole_file(path) as partial, tempfile.TemporaryDirectory() as folder:
            options = f"-y -v error -filter_threads {threads} -filter_complex_threads {threads}"
            command = [_ffmpeg(), *options.split(), *source]
            if _GIF in output:
                Path(folder, "palette").write_bytes(np.array(palette(), np.uint8).tobytes())
                command += _raw_input(f"{folder}/palette", "rgb24", 16, 16)
            command += ["-threads", str(threads), *output.split(), f"file:{partial}"]
            if cause := _run(command, frames, Path(folder, "log")):
                raise RoadtestError(f"Cannot write {path}: {cause}")
    except OSError as error:
        raise RoadtestError(f"Cannot write {path}: {error}") from error


def _ffmpeg() -> str:
    try:
        return imageio_ffmpeg.get_ffmpeg_exe()
    except RuntimeError as error:
        raise RoadtestError(str(error)) from error


def _raw_input(source: str, pixels: str, width: int, height: int) -> list[str]:
    options = f"-threads 1 -f rawvideo -pix_fmt {pixels} -s {width}x{height} -r {1 / FRAME_SECONDS:g}"
    return [*options.split(), "-i", source]


def _run(command: list[str], frames: Iterable[np.ndarray], log: Path) -> str | None:
    """Feed ffmpeg. Returns why it failed, if it did."""
    finished = False
    with (
        log.open("wb") as errors,
        contextlib.suppress(BrokenPipeError),  # it has stopped, and its log says why
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=errors, stderr=errors) as process,
    ):
        assert process.stdin
        for frame in frames:
            process.stdin.write(frame.data)
        finished = True
    if finished and process.returncode == 0:
        return None
    lines = log.read_text(errors="replace").strip().splitlines()
    return f"ffmpeg stopped with status {process.returncode}. {' '.join(lines[:3])}".strip()
