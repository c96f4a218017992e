"""Where a scene lies in a file of many."""

import msgspec


class Record(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """It depends on the file's content alone, so a file's records can be kept under the file's hash."""

    name: str  # the scenario's id; empty if that cannot be read
    sha256: str  # of its bytes
    offset: int
    size: int
    refusal: str = ""  # why it cannot be read, where that shows without decoding it
