# Scenes -> maps -> rollouts of every policy in every class -> tables, plots, a report and videos.
#
# The results folder knows what it holds. A planner sets that against what the settings ask for, and the
# rules get only the jobs that are missing. Each job fills a folder of its own.

from roadtest.pipeline.snakefile import Pipeline


configfile: workflow.source_path("config/config.yaml")


pipeline = Pipeline(config, workflow)
layout, settings = pipeline.layout, pipeline.settings
plan = str(layout.plan)


include: "workflow/rules/maps.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/stress.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/videos.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/targets.smk"


rule all:
    default_target: True
    input:
        rules.tables.input,
        pipeline.outputs("render", "write_plots", "write_report", "track"),
    message:
        "Done: all"


onstart:
    pipeline.start()


onsuccess:
    pipeline.finish(True)


onerror:
    pipeline.finish(False)
