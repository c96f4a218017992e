"""Writing files whole or not at all, and turning users' names into file names."""

import glob
import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LONGEST_NAME_BYTES = 200
LFS_POINTER = "it is only a Git LFS pointer: run `git lfs pull` in its repository to fetch the file itself"


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which becomes `path` only if the block succeeds.

    The hidden path ends in `.part`, so that no reader's glob meets it: tell writers their format.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with naming_file(path, partial):
            yield partial
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def naming_file(path: Path, stand_in: Path | None = None) -> Iterator[None]:
    """Give a failed write the name of its file, which the system's error lacks."""
    try:
        yield
    except OSError as error:
        if not error.errno or str(error.filename) not in ("None", str(stand_in)):
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from error


def write_whole(path: Path, content: bytes | str) -> None:
    with whole_file(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def link_or_copy(source: Path, path: Path) -> None:
    try:
        path.hardlink_to(source)
    except OSError:  # not every file system has links
        shutil.copy2(source, path)


def is_lfs_pointer(content: bytes) -> bool:
    """Whether this is the text that a clone leaves in place of a large file. Its start is enough to tell."""
    return content.startswith(b"version https://git-lfs.github.com/spec/")


def files_matching(pattern: str) -> list[Path]:
    """Brackets are more often part of a folder's name than a set of characters."""
    for text in (pattern, pattern.replace("[", "[[]")):
        if paths := glob.glob(text, recursive=True):  # noqa: PTH207
            return sorted(map(Path, paths))
    return []


def file_name(name: str) -> str:
    """One path component for `name`: itself, with ~XX for what a shell, Snakemake or SLURM would act on."""
    safe = re.sub(
        r"[^\w .@+=()\[\]-]|^[. -]|[. ]$",
        lambda match: "".join(f"~{byte:02X}" for byte in os.fsencode(match[0])),
        name,
    )
    if len(safe.encode()) <= LONGEST_NAME_BYTES:
        return safe
    return f"{safe[:40]}-{hashlib.sha256(safe.encode()).hexdigest()[:16]}"


def policy_folder(policy: str) -> str:
    """The relative folder of a policy's files. The slash in `run/checkpoint` stays a slash."""
    return "/".join(file_name(part) for part in policy.split("/"))
