"""Run as a program while planning: fails, saying why, if one of the folders has no readable scene."""

import sys
from typing import Any

import msgspec

from roadtest.errors import RoadtestError, SceneError
from roadtest.pipeline.plan import Source
from roadtest.scenes.reading import read_scene


def probe(owner: str, sources: list[Source], heading_unit: Any) -> None:
    causes = []
    for source in sources:
        try:
            read_scene(source.path, heading_unit=heading_unit)
            return
        except SceneError as error:
            causes.append(error)
    raise SceneError(f"The folder {sources[0].path.parent} of {owner} has no readable scene; {causes[0]}")


if __name__ == "__main__":
    folders = msgspec.json.decode(sys.stdin.buffer.read(), type=dict[str, list[Source]])
    try:
        for name, scenes in folders.items():
            probe(name, scenes, sys.argv[1])
    except RoadtestError as refusal:
        print(refusal)
        sys.exit(1)
