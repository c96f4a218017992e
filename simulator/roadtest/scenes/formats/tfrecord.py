"""TensorFlow's record files, plain or gzipped.

Each record is its length, a checksum of that, its payload and a checksum of the payload. There is no index.
"""

import gzip
import io
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from roadtest.scenes.limits import MOST_BYTES

_HEADER, _FOOTER = struct.Struct("<QI"), struct.Struct("<I")
# The middle of a length that is neither zero nor past 32 bits. Only there is a checksum worth testing.
_LENGTH_END = re.compile(rb"(?<=....)(?<!\0\0\0\0)(?=\0\0\0\0)", re.DOTALL)
_SEARCH_BYTES = 2**20
UNPACKING_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile)


class Payload(NamedTuple):
    offset: int  # in the file, once that is unpacked
    content: bytes  # as much of it as could be read
    damage: str = ""


def open_records(path: Path) -> io.BufferedIOBase:
    with path.open("rb") as file:
        start = file.read(_HEADER.size)
    # A length can begin with gzip's magic number too.
    return gzip.open(path) if _length(start) is None and start[:2] == b"\x1f\x8b" else path.open("rb")


def payloads(file: io.BufferedIOBase) -> Iterator[Payload]:
    """Each record in turn. After a damaged one, it goes on from the next sound header."""
    offset = 0
    try:
        while header := file.read(_HEADER.size):
            payload = _payload(file, offset + _HEADER.size, _length(header))
            yield payload
            offset = _seek_header(file, offset + 1) if payload.damage else file.tell()
    except UNPACKING_ERRORS:
        yield Payload(offset, b"", "the gzipped file is cut short or damaged from here on")


def _payload(file: io.BufferedIOBase, offset: int, length: int | None) -> Payload:
    if length is None:
        return Payload(
            offset, b"", "it is damaged, or the file is not a TFRecord: its header fails the checksum"
        )
    if length > MOST_BYTES:
        return Payload(offset, b"", f"it holds {length:,} bytes, and the limit is {MOST_BYTES:,}")
    content, footer = file.read(length), file.read(_FOOTER.size)
    if len(footer) < _FOOTER.size:
        return Payload(offset, content, "it is cut short, as by a download that stopped")
    if _FOOTER.unpack(footer)[0] != checksum(content):
        return Payload(offset, content, "it is damaged: its content fails the checksum")
    return Payload(offset, content)


def _length(header: bytes) -> int | None:
    if len(header) < _HEADER.size:
        return None
    length, stated = _HEADER.unpack(header)
    return length if stated == checksum(header[:8]) else None


def _seek_header(file: io.BufferedIOBase, offset: int) -> int:
    """Move to the first sound header from `offset` on, or to the file's end."""
    file.seek(offset)
    window = b""
    while chunk := file.read(_SEARCH_BYTES):
        carried = window[1 - _HEADER.size :]
        offset, window = offset + len(window) - len(carried), carried + chunk
        for match in _LENGTH_END.finditer(window):
            start = match.start() - 4
            if _length(window[start : start + _HEADER.size]) is not None:
                return file.seek(offset + start)
    return file.tell()


def checksum(content: bytes) -> int:
    import google_crc32c

    crc = google_crc32c.value(content)
    return (((crc >> 15) | (crc << 17)) + 0xA282EAD8) % 2**32
