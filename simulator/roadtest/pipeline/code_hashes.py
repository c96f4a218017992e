"""A hash of the code that each stage runs. Snakemake alone would miss an edit to an imported module."""

import functools
import hashlib
import re
from pathlib import Path

PACKAGE = Path(__file__).parents[1]

_IMPORT = re.compile(r"^\s*from roadtest\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_KERNEL = re.compile(r'^@kernel\("(\w+)"\)', re.MULTILINE)
_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)

# What a stage imports without its outputs depending on it. Simulating scores as it goes, but only to save
# the scoring stage a second pass; that stage checks the scores' own key before it takes them.
_NOT_FOLLOWED = {"evaluate": ("evaluation/episodes.py", "pipeline/jobs/score.py")}
_DATA = {"report": "report/assets/*"}


def code_hashes() -> dict[str, str]:
    """For each module in pipeline/jobs, a hash of it and of all that it imports from the layers below."""
    return {job.stem: _hash(job) for job in (PACKAGE / "pipeline/jobs").glob("[a-z]*.py")}


def _hash(job: Path) -> str:
    skipped = {PACKAGE / name for name in _NOT_FOLLOWED.get(job.stem, ())}
    found, waiting = set[Path](), [job]
    while waiting:
        path = waiting.pop()
        # Planning decides a job's key, not its result.
        if path not in found and path not in skipped and path.parent != PACKAGE / "pipeline":
            found.add(path)
            waiting += _dependencies(path)
    if job.stem in _DATA:
        found.update(PACKAGE.glob(_DATA[job.stem]))
    return hashlib.sha256(b"".join(_content(path) for path in sorted(found))).hexdigest()[:20]


@functools.cache
def _content(path: Path) -> bytes:
    return path.read_bytes()


@functools.cache
def _dependencies(path: Path) -> list[Path]:
    source = _content(path).decode()
    candidates = [path.with_name(name) for name in _INCLUDE.findall(source)]
    for module, names in _IMPORT.findall(source):
        base = PACKAGE / module.replace(".", "/")
        candidates += [base.with_suffix(".py"), base / "__init__.py"]
        candidates += [base / f"{name}.py" for name in re.findall(r"\w+", names)]
    for name in _KERNEL.findall(source):
        candidates += [PACKAGE / f"kernels/numba/{name}.py", PACKAGE / f"kernels/c/{name}.c"]
    # A header's functions are in the .c file of the same name.
    candidates += [found.with_suffix(".c") for found in candidates if found.suffix == ".h"]
    return [candidate for candidate in candidates if candidate.is_file()]
