"""What the pipeline tells the user. Under `roadtest run` it goes to that command, which has the terminal."""

import os
import re
import sys
from pathlib import Path
from typing import Any

import msgspec

from roadtest.results.layout import Layout

LISTENING = "ROADTEST_LISTENING"  # the variable by which the command says that it is there
ASKED_TO_STRESS = "ROADTEST_STRESS"  # by which `roadtest stress` names its policies, as a JSON list
STOPPED = "The evaluation was stopped. To resume, run the same command: it keeps finished work."
MARK = "\x1eroadtest "  # tells our lines from Snakemake's


def say(line: str) -> None:
    text = line.encode(errors="backslashreplace").decode()
    if not tell("say", text=text):
        print(text, file=sys.stderr, flush=True)


def tell(event: str, **details: Any) -> bool:
    """Returns whether anybody is listening."""
    if LISTENING in os.environ:
        os.write(2, f"\n{MARK}".encode() + msgspec.json.encode([event, details]) + b"\n")
    return LISTENING in os.environ


def print_verdict(results: Path) -> None:
    layout = Layout(results)
    text = layout.verdict.read_text("utf-8") if layout.verdict.exists() else ""
    coloured = sys.stdout.isatty() and "NO_COLOR" not in os.environ
    print(text if coloured else re.sub(r"\x1b\[[0-9;]*m", "", text), flush=True)


def print_places(results: Path) -> None:
    layout = Layout(results.relative_to(Path.cwd()) if results.is_relative_to(Path.cwd()) else results)
    print(f"Results are in {layout.results}")
    for place in layout.places_to_look():
        print(f"  {place}")
    sys.stdout.flush()
