"""A stand-in for an installed PufferDrive 2.0. It wraps our own simulator, and keeps the real one's traps."""

import contextlib
from pathlib import Path

with contextlib.suppress(FileExistsError):
    Path("resources").symlink_to(Path(__file__).parent / "resources")
