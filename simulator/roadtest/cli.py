"""The `roadtest` command. Each subcommand imports what it needs, so that all of them start quickly."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

from roadtest.errors import RoadtestError
from roadtest.pipeline.launch import CONFIG_NAME, run_snakemake, workflow_folder

USAGE_ERROR = 2  # as for a bad option; 1 is kept for a regression or a failed run

app = typer.Typer(
    help="How each driving checkpoint behaves in each kind of situation, whether it got worse, and where.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_FOR_SNAKEMAKE = {"allow_extra_args": True, "ignore_unknown_options": True}

Results = Annotated[Path, Option(help="The results folder.")]
Names = list[str] | None


@app.command()
def init(path: Annotated[Path, Argument()] = Path(CONFIG_NAME)) -> None:
    """Write a commented config."""
    path = path / CONFIG_NAME if path.is_dir() else path
    if path.exists():
        raise RoadtestError(f"{path} exists already, and was left as it is.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((workflow_folder() / "config" / "config.yaml").read_bytes())
    named = "" if path == Path(CONFIG_NAME) else f" --configfile {path}"
    print(f"Wrote {path}. Edit it, then: roadtest run --cores 2{named}")


@app.command(context_settings=_FOR_SNAKEMAKE)
def run(context: Context) -> None:
    """Run the pipeline, with Snakemake's arguments: --cores 2, --configfile FILE, --profile slurm, a target.

    Without --configfile it reads roadtest.yaml if there is one, and otherwise runs the demo.
    """
    raise typer.Exit(run_snakemake(context.args))


@app.command(context_settings=_FOR_SNAKEMAKE)
def watch(
    context: Context,
    interval: Annotated[float, Option(min=0.1, help="Seconds between looks at the files.")] = 30,
    newest: Annotated[int, Option(min=1, help="The most new checkpoints in one run.")] = 4,
    idle_exit: Annotated[float | None, Option(min=0, help="Stop after this many quiet seconds.")] = None,
) -> None:
    """Run the pipeline as checkpoints land, newest first. Takes the same arguments as `run`."""
    from roadtest.pipeline.run import say
    from roadtest.pipeline.watch import watch

    raise typer.Exit(watch(context.args, interval, newest, idle_exit, say))


@app.command()
def inspect(file: Path) -> None:
    """Describe a scene, a map or a checkpoint."""
    from roadtest.pipeline.inspection import describe

    facts = describe(file)
    for name, value in facts.items():
        print(f"{name:{max(map(len, facts))}}  {value}")


@app.command()
def compare(
    old: str,
    new: str,
    results: Results = Path("results"),
    tolerance: Annotated[float | None, Option(help="A smaller change never counts.")] = None,
    metric: Annotated[Names, Option(help="A metric to judge. Repeat it for more.")] = None,
) -> None:
    """Compare two policies or two groups. Exits with 1 on a significant regression, and otherwise with 0."""
    from roadtest.analysis.gate import gate
    from roadtest.report.console import print_gate

    result = gate(results, old, new, tolerance=tolerance, metrics=metric)
    print_gate(result)
    raise typer.Exit(int(result.regressed))


@app.command()
def render(
    scene: str,
    policy: Annotated[list[str], Option(help="Give it twice for two policies side by side.")],
    behaviour: Annotated[
        str | None, Option("--class", help="Needed if several classes have the scene.")
    ] = None,
    episode: Annotated[int | None, Option(help="By default the last policy's worst.")] = None,
    view: Annotated[str, Option(help="topdown, follow or agent.")] = "topdown",
    output: Annotated[Path | None, Option(help="An .mp4 or .gif file. By default <scene>.mp4.")] = None,
    width: int = 1280,
    height: int = 720,
    results: Results = Path("results"),
) -> None:
    """Make one video of one scene, from the stored trajectories."""
    from roadtest.pipeline.one_video import render_scene

    look = {"view": view, "width": width, "height": height}
    print(render_scene(results, scene, policy, behaviour, episode, output, look))


@app.command()
def export(
    out: Path,
    results: Results = Path("results"),
    run: Annotated[Names, Option(help="Each of these options can be repeated.")] = None,
    group: Names = None,
    metric: Names = None,
    behaviour: Annotated[Names, Option("--class")] = None,
    formats: Annotated[Names, Option("--format", help="pdf, svg, csv, md or tex.")] = None,
) -> None:
    """Write figures and tables for a paper into the folder OUT."""
    from roadtest.report.export import export

    written = export(
        results, out, runs=run, groups=group, metrics=metric, behaviours=behaviour, formats=formats
    )
    print(*written, sep="\n")


def main() -> None:
    try:
        app(prog_name="roadtest")
    except (RoadtestError, OSError) as error:
        print(f"roadtest: {error}", file=sys.stderr)
        sys.exit(USAGE_ERROR)
