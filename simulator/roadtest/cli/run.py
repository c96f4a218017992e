from typer import Context, Exit

from roadtest.cli.options import Verbose


def run(context: Context, verbose: Verbose = False) -> None:
    """Evaluate the policies. Takes Snakemake's arguments: a target, --cores 2, --profile slurm.

    The targets are maps, verdict, tables, plots, report and videos; by default all.
    Without --configfile it reads roadtest.yaml if there is one, and otherwise runs the demo.
    """
    from roadtest.cli.snakemake_process import completed, run_snakemake

    raise Exit(run_snakemake(completed(context.args), verbose).status)
