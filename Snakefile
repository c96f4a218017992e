# JSON scenes -> maps -> rollouts of every policy in every class -> tables, plots, a report and videos.

from roadtest.pipeline.run import Run


configfile: workflow.source_path("config/config.yaml")


session = Run(config, workflow, lambda key: checkpoints.gather_classes.get(key=key))
graph, layout, settings = session.graph, session.layout, session.settings

# Defines `job NAME`, with which the rules run workflow/scripts/NAME.py.
shell.prefix("{session.prelude}")


wildcard_constraints:
    behaviour="[^/]+",
    scene="[^/]+",
    dialect="[^/]+",
    shard=r"\d+",
    part=r"\d+",


include: "workflow/rules/maps.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/videos.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/targets.smk"


rule all:
    default_target: True
    input:
        graph.all_maps,
        graph.all_rollouts,
        rules.write_tables.output,
        rules.write_plots.output,
        rules.write_report.output,
        graph.all_videos,
        rules.track.output if settings.track.enabled else [],
    message:
        "Done: all"


onstart:
    session.start()


onsuccess:
    session.finish(True)


onerror:
    session.finish(False)
