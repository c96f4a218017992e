rule summarise:
    """Share a backlog of policies among the cores. write_tables aggregates a few by itself."""
    input:
        pipeline.inputs,
    output:
        directory(layout.job("summarise")),
    log:
        layout.log("summarise"),
    wildcard_constraints:
        job=pipeline.planned("summarise"),
    priority: pipeline.priority
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        plan=plan,
        label=pipeline.label,
    message:
        "{params.label}"
    script:
        "../scripts/summarise.py"


rule write_tables:
    """Publish the tables as one set. As outputs, Snakemake would delete the last good ones first."""
    input:
        pipeline.inputs,
    output:
        directory(layout.job("write_tables")),
    log:
        layout.log("write_tables"),
    wildcard_constraints:
        job=pipeline.planned("write_tables"),
    priority: pipeline.priority
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        plan=plan,
        label=pipeline.label,
    message:
        "{params.label}"
    script:
        "../scripts/write_tables.py"
