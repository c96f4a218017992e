rule read_trajectories:
    """Store files of trajectories scene by scene, so that each job reads only its own."""
    input:
        pipeline.inputs,
    output:
        directory(layout.job("read_trajectories")),
    log:
        layout.log("read_trajectories"),
    wildcard_constraints:
        job=pipeline.planned("read_trajectories"),
    priority: pipeline.priority
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=pipeline.megabytes,
        runtime=pipeline.minutes,
    params:
        plan=plan,
        label=pipeline.label,
    message:
        "{params.label}"
    script:
        "../scripts/read_trajectories.py"


rule check_simulator:
    """Try a user's own PufferDrive on an empty street, once, before anything is driven in it."""
    input:
        pipeline.inputs,
    output:
        directory(layout.job("check_simulator")),
    log:
        layout.log("check_simulator"),
    wildcard_constraints:
        job=pipeline.planned("check_simulator"),
    priority: pipeline.priority
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=pipeline.megabytes,
        runtime=pipeline.minutes,
    params:
        plan=plan,
        label=pipeline.label,
    message:
        "{params.label}"
    script:
        "../scripts/check_simulator.py"


rule evaluate:
    """Drive a shard of scenes with several policies, and score each wave while it is in memory."""
    input:
        pipeline.inputs,
    output:
        directory(layout.job("evaluate")),
    log:
        layout.log("evaluate"),
    wildcard_constraints:
        job=pipeline.planned("evaluate"),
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
        "../scripts/evaluate.py"


rule score:
    """Score stored rollouts again, so that a changed threshold drives nothing."""
    input:
        pipeline.inputs,
    output:
        directory(layout.job("score")),
    log:
        layout.log("score"),
    wildcard_constraints:
        job=pipeline.planned("score"),
    priority: pipeline.priority
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=pipeline.megabytes,
        runtime=pipeline.minutes,
    params:
        plan=plan,
        label=pipeline.label,
    message:
        "{params.label}"
    script:
        "../scripts/score.py"
