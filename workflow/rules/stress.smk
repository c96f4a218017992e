rule stress:
    """Search some scenes for the smallest change that breaks one policy."""
    input:
        pipeline.inputs,
    output:
        directory(layout.job("stress")),
    log:
        layout.log("stress"),
    wildcard_constraints:
        job=pipeline.planned("stress"),
    priority: pipeline.priority
    conda:
        "../../envs/environment.yaml"
    threads: settings.eval.threads
    resources:
        gpu=pipeline.gpus,
        mem_mb=pipeline.megabytes,
        runtime=pipeline.minutes,
    params:
        plan=plan,
        label=pipeline.label,
    message:
        "{params.label}"
    script:
        "../scripts/stress.py"
