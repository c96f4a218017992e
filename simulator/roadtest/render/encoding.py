"""From RGB pictures to an H.264 or GIF file, through the ffmpeg of imageio-ffmpeg."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import imageio_ffmpeg
import numpy as np

from roadtest.errors import RoadtestError
from roadtest.files import whole_file
from roadtest.render.colours import palette
from roadtest.render.settings import Render
from roadtest.scenes.content import FRAME_SECONDS

# Flat drawings gain little from B-frames, scene cuts and rate control, which take half of x264's time.
# OpenCV converts to YUV with the BT.601 matrix. Unless told so, players assume BT.709 and shift the colours.
_MP4 = (
    "-c:v libx264 -preset veryfast -qp 23 -bf 0 -sc_threshold 0 -profile:v high -movflags +faststart "
    "-x264-params colormatrix=smpte170m:colorprim=bt709:transfer=iec61966-2-1 -f mp4"
)
# A fixed palette saves a pass. The last frame stays for 1.5 s before the loop starts again.
_GIF = "paletteuse=dither=none:diff_mode=rectangle -final_delay 150 -f gif"


def encode(path: Path, pictures: Iterable[np.ndarray], settings: Render, threads: int) -> None:
    gif = settings.format == "gif"
    with _scratch(path) as folder:
        # Not a pipe: drawing and encoding at once would take one core more than `threads`.
        with (folder / "frames").open("wb") as file:
            for picture in pictures:
                file.write((picture if gif else cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)).data)
        frames = _raw_input(folder / "frames", "rgb24" if gif else "yuv420p", settings.width, settings.height)
        if gif:
            _ffmpeg(path, frames + _palette_input(folder), f"-filter_complex {_GIF}", threads)
        else:
            _ffmpeg(path, frames, _MP4, threads)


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


def _raw_input(source: Path, pixels: str, width: int, height: int) -> list[str]:
    options = f"-threads 1 -f rawvideo -pix_fmt {pixels} -s {width}x{height} -r {1 / FRAME_SECONDS:g}"
    return [*options.split(), "-i", f"file:{source}"]


def _palette_input(folder: Path) -> list[str]:
    (folder / "palette").write_bytes(np.array(palette(), np.uint8).tobytes())
    return _raw_input(folder / "palette", "rgb24", 16, 16)


def _ffmpeg(path: Path, inputs: list[str], output: str, threads: int) -> None:
    try:
        program = imageio_ffmpeg.get_ffmpeg_exe()
    except RuntimeError as error:
        raise RoadtestError(str(error)) from error
    options = f"-y -nostdin -v error -filter_threads {threads} -filter_complex_threads {threads}"
    with whole_file(path) as partial:
        command = [program, *options.split(), *inputs, "-threads", str(threads), *output.split()]
        done = subprocess.run([*command, f"file:{partial}"], capture_output=True, text=True, errors="replace")
        if done.returncode:
            cause = " ".join(done.stderr.splitlines()[:3])
            raise RoadtestError(f"Cannot write {path}: ffmpeg stopped with status {done.returncode}. {cause}")
