"""Text on pictures, in the DejaVu Sans that comes with matplotlib. OpenCV 4's own fonts have only ASCII."""

import importlib.util
import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from roadtest.render.canvas import fill
from roadtest.render.colours import Colour

_FINE = 4  # text is drawn this much larger and shrunk, as hinting spaces small letters unevenly


class Font(NamedTuple):
    size: int
    bold: bool = False

    def mask(self, text: str, room: float = np.inf) -> np.ndarray:
        """The text's coverage, 0 to 255. If it is wider than `room`, it loses its middle."""
        text = shown = legible(text)
        kept = min(len(text), 400)
        while kept > 0 and _face(self).getlength(shown) > room * _FINE:
            kept -= 1
            shown = text[: kept // 2] + "…" + text[len(text) - (kept + 1) // 2 :]
        return _mask(shown, self)

    def figures(self, text: str) -> np.ndarray:
        """The same for read-outs, which change in every frame: letter by letter, from a cache."""
        return np.concatenate([_mask(letter, self) for letter in text], axis=1)


def legible(text: str) -> str:
    """`text`, with an escape such as \\u8eca for each character that the font would draw as a blank box."""
    letters = unicodedata.normalize("NFC", text)
    return "".join(c if _drawable(c) else c.encode("unicode_escape").decode() for c in letters)


def stamp(image: np.ndarray, mask: np.ndarray, x: float, y: float, colour: Colour) -> None:
    """Paint a mask with its left edge at `x` and its middle at `y`."""
    left, top = round(x), round(y - mask.shape[0] / 2)
    mask = mask[max(-top, 0) :, max(-left, 0) :]
    area = image[max(top, 0) :, max(left, 0) :][: mask.shape[0], : mask.shape[1]]
    if area.size:
        cover = cv2.cvtColor(mask[: area.shape[0], : area.shape[1]], cv2.COLOR_GRAY2RGB)
        ink = cv2.multiply(cover, fill(np.empty_like(cover), colour), scale=1 / 255)
        area[:] = cv2.add(cv2.multiply(area, ~cover, scale=1 / 255), ink)


@cache
def _face(font: Font) -> ImageFont.FreeTypeFont:
    package = importlib.util.find_spec("matplotlib")  # found, not imported: that would take a second
    assert package and package.origin
    name = "DejaVuSans-Bold.ttf" if font.bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data/fonts/ttf" / name, font.size * _FINE)


@lru_cache(maxsize=1024)
def _mask(text: str, font: Font) -> np.ndarray:
    face = _face(font)
    width, height = (max(round(side / _FINE), 1) for side in (face.getlength(text), sum(face.getmetrics())))
    picture = Image.new("L", (width * _FINE, height * _FINE))
    ImageDraw.Draw(picture).text((0, 0), text, 255, face)
    return np.asarray(picture.reduce(_FINE))


@cache
def _drawable(letter: str) -> bool:
    if letter.isascii() or not letter.isprintable():
        return letter.isprintable()
    return not np.array_equal(_mask(letter, Font(12)), _mask("\U0010fffd", Font(12)))
