rule write_plots:
    """Each class over checkpoints, and an overview."""
    input:
        pipeline.inputs,
    output:
        directory(layout.job("write_plots")),
    log:
        layout.log("write_plots"),
    wildcard_constraints:
        job=pipeline.planned("write_plots"),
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
        "../scripts/write_plots.py"


rule write_report:
    """The static HTML report, with its replays."""
    input:
        pipeline.inputs,
    output:
        directory(layout.job("write_report")),
    log:
        layout.log("write_report"),
    wildcard_constraints:
        job=pipeline.planned("write_report"),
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
        "../scripts/write_report.py"


rule track:
    """Send what is new to Weights & Biases and TensorBoard."""
    input:
        pipeline.inputs,
    output:
        directory(layout.job("track")),
    log:
        layout.log("track"),
    wildcard_constraints:
        job=pipeline.planned("track"),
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
        "../scripts/track.py"
