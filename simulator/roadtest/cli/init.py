from pathlib import Path
from typing import Annotated

from typer import Argument

from roadtest.cli.options import CONFIG_NAME, WORKFLOW
from roadtest.errors import RoadtestError


def init(path: Annotated[Path, Argument()] = Path(CONFIG_NAME)) -> None:
    """Write a commented config."""
    path = path / CONFIG_NAME if path.is_dir() else path
    if path.exists():
        raise RoadtestError(f"{path} exists already, and was left as it is.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((WORKFLOW / "config" / "config.yaml").read_bytes())
    named = "" if path == Path(CONFIG_NAME) else f" --configfile {path}"
    print(f"Wrote {path}. Edit it, then: roadtest run{named}")
