from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from roadtest.cli.options import POLICY_NAMES, Names, ResultsFolder


def subset(
    out: Annotated[Path, Argument(help="A new or empty folder, or an earlier subset to replace.")],
    behaviours: Annotated[Names, Option("--class", help="Scenes of this class.")] = None,
    failed: Annotated[Names, Option(metavar="POLICY", help=f"Scenes that it failed. {POLICY_NAMES}")] = None,
    broken: Annotated[
        tuple[str, str] | None,
        Option(metavar="OLD NEW", help="Scenes in which NEW succeeds less than OLD, which may be previous."),
    ] = None,
    stress: Annotated[
        str | None, Option(metavar="POLICY", help="The changed scenes in which `stress` broke it.")
    ] = None,
    causes: Annotated[
        Names, Option("--cause", help="Scenes in which the policy, or else latest, failed for this cause.")
    ] = None,
    dialect: Annotated[
        str | None, Option(help="Whose maps to write: drive-2.0 or drive-3.0. By default the checkpoints'.")
    ] = None,
    results: ResultsFolder = Path("results"),
) -> None:
    """Write chosen scenes as a folder of maps to train on.

    A scene must pass every filter. Repeat --class, --failed or --cause to allow several.
    """
    from roadtest.analysis.names import counted, listed, require
    from roadtest.analysis.subset import Subset
    from roadtest.engine.dialects import DIALECTS
    from roadtest.results.reader import Reader
    from roadtest.scenes.subset import LISTING, write_subset

    chosen = Subset(
        Reader(results),
        behaviours=behaviours or (),
        causes=causes or (),
        failed=failed or (),
        broken=broken,
        stressed=stress,
    )
    dialect = require("dialect", dialect, DIALECTS) if dialect else chosen.dialect()
    if chosen.failed and not failed:
        print(f"Taking the failures of {chosen.failed[0]}. For another policy's, add --failed POLICY.")
    if chosen.unsaved:
        print(f"Left out, as the failure does not survive in a 91-frame map: {listed(chosen.unsaved)}.")
    maps = write_subset(out, chosen.scenes(dialect))
    print(f"Wrote {counted(len(maps), f'{dialect} map')} to {out}. {LISTING} says why each is there.")
    if chosen.conditions:
        print(f"They are the scenes as logged, without the condition {listed(chosen.conditions)}.")
    if partial := sum(bool(row.lost) for row in maps):
        print(f"A map cannot hold all of {counted(partial, 'scene')}: see the column `lost` there.")
    print(f"To train on them, set PufferDrive's [env] map_dir = {out.resolve()} and num_maps = {len(maps)}.")
