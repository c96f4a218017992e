"""The bridge's near end: the child process, its scratch folder, and the requests that it answers."""

import configparser
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from roadtest.driving.bridge.installation import DRIVE_INI, FIXED, Installation, Sections

PATIENCE = 600  # seconds for one request
# A matrix product can round differently at another batch size, so small worlds are filled up to this one.
SLOTS = 16


class World(NamedTuple):
    """One episode. The first `agents` of the map's objects are driven."""

    map: bytes
    agents: int
    seed: int = 0


class Checkpoint(NamedTuple):
    path: str
    loader: str | None = None
    sample: bool = False


class Driven(NamedTuple):
    """All but the last are (frames, slots), with the worlds' agents side by side."""

    x: np.ndarray
    y: np.ndarray
    heading: np.ndarray
    reward: np.ndarray
    value: np.ndarray
    observations: np.ndarray  # (slots, values) at the last frame


class ChildFailure(Exception):
    """`stage` is one of child.py's, or: start, crash, killed."""

    def __init__(self, stage: str, cause: str) -> None:
        super().__init__(cause)
        self.stage = stage


class Child:
    """It starts with the first request, and again after a crash."""

    def __init__(self, installation: Installation) -> None:
        self.installation = installation
        self._process: subprocess.Popen | None = None
        self._scratch = tempfile.TemporaryDirectory(prefix="roadtest-")
        self._folder = Path(self._scratch.name)
        # `import pufferlib` would put a link to the user's own maps in place of the first.
        for folder in (Path(str(FIXED["map_dir"])), Path(DRIVE_INI).parent):
            (self._folder / folder).mkdir(parents=True)

    def drive(
        self,
        worlds: Sequence[World],
        steps: int,
        task: Mapping[str, Any],
        checkpoint: Checkpoint | None = None,
    ) -> Driven:
        """`task` has env keys, which the simulator is given if it knows them. Raises ChildFailure."""
        sections, fixed = self.installation.sections, FIXED | dict(task)
        # The C code reads this file for each world, and prefers it to the constructor's arguments.
        _write_ini(self._folder / DRIVE_INI, sections | {"env": sections["env"] | fixed})
        for index, world in enumerate(worlds):
            (self._folder / f"{index}.bin").write_bytes(world.map)
        request = {
            "settings": _nested(sections),
            "fixed": fixed,
            "worlds": [world._asdict() | {"map": f"{index}.bin"} for index, world in enumerate(worlds)],
            "steps": steps,
            "slots": SLOTS,
            "policy": checkpoint and checkpoint._asdict() | {"project": str(Path.cwd())},
        }
        if failure := self._ask(request):
            raise ChildFailure(*failure)
        with np.load(self._folder / "driven.npz") as arrays:
            return Driven(**arrays)

    def output(self) -> str:
        """The end of what it has printed."""
        path = self._folder / "output"
        return path.read_bytes()[-4000:].decode(errors="replace").strip() if path.exists() else ""

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._channel.close()
            self._process = None

    def close(self) -> None:
        self.stop()
        self._scratch.cleanup()

    def _ask(self, request: dict[str, Any]) -> list[str] | None:
        process = self._process = self._process or self._start()
        try:
            self._channel.sendall(msgspec.json.encode(request) + b"\n")
            with self._channel.makefile("rb") as answers:
                if answer := answers.readline():
                    return msgspec.json.decode(answer)
        except TimeoutError:
            self.stop()
            raise ChildFailure("crash", f"it gave no answer in {PATIENCE} s") from None
        except ConnectionError:
            pass
        status = process.wait()
        self.stop()
        if status >= 0:
            last = self.output().rpartition("\n")[2]
            raise ChildFailure("crash", f"it exited with status {status}" + f", after: {last}" * bool(last))
        # The first two come from outside, as when memory runs out, and tell nothing of the scene.
        stage = "killed" if -status in (signal.SIGKILL, signal.SIGTERM) else "crash"
        raise ChildFailure(stage, f"it died of {signal.Signals(-status).name}")

    def _start(self) -> subprocess.Popen:
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(PATIENCE)
        script, installation = Path(__file__).with_name("child.py"), self.installation
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONHOME"}
        try:
            with theirs, (self._folder / "output").open("wb") as output:
                return subprocess.Popen(
                    [installation.python, script, str(theirs.fileno()), installation.root],
                    cwd=self._folder,
                    env=environment | {"OMP_NUM_THREADS": "1", "PYTHONUTF8": "1"},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=[theirs.fileno()],
                )
        except OSError as error:
            self._channel.close()
            raise ChildFailure("start", str(error.strerror)) from None


def _write_ini(path: Path, sections: Sections) -> None:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_dict({name: {key: str(keys[key]) for key in keys} for name, keys in sections.items()})
    with path.open("w", encoding="utf-8") as file:
        parser.write(file)


def _nested(sections: Sections) -> dict[str, Any]:
    """[env.conditioning] is the argument `conditioning` of the simulator."""
    nested: dict[str, Any] = {}
    for name, keys in sections.items():
        inner = nested
        for part in name.split("."):
            inner = inner.setdefault(part, {})
        inner.update(keys)
    return nested
