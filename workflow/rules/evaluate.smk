from roadtest.pipeline.resources import more_on_retry


rule load:
    """Read a checkpoint. As an input, one that vanished would abort the run, so its hash is in the key."""
    input:
        layout.owner,
    output:
        layout.loaded("{policy}"),
    log:
        layout.log("load", "{policy}"),
    priority: lambda wildcards: graph.priority(wildcards, 1)
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=more_on_retry(1000),
        runtime=more_on_retry(5),
    params:
        key=graph.load_key,
    message:
        "Loading {wildcards.policy}"
    shell:
        "job load {log:q} {threads} {wildcards.policy:q}"


rule evaluate:
    """Drive one policy through one shard of a class."""
    input:
        graph.evaluate_inputs,
    output:
        layout.shard("rollouts", "{policy}", "{behaviour}", "{shard}"),
        layout.driven("{policy}", "{behaviour}", "{shard}", "json"),
        layout.driven("{policy}", "{behaviour}", "{shard}", "parquet"),
    log:
        layout.log("evaluate", "{policy}", "{behaviour}", "{shard}"),
    priority: lambda wildcards: graph.priority(wildcards, 0)
    conda:
        "../../envs/environment.yaml"
    threads: settings.eval.threads
    resources:
        mem_mb=more_on_retry(graph.evaluate_megabytes),
        runtime=more_on_retry(graph.evaluate_minutes),
    params:
        key=graph.evaluate_key,
    message:
        "Driving {wildcards.policy} in {wildcards.behaviour}, shard {wildcards.shard}"
    shell:
        "job evaluate {log:q} {threads} {wildcards.policy:q} {wildcards.behaviour:q} {wildcards.shard:q}"


rule score:
    """Episode rows from the stored trajectories, so that a changed threshold drives nothing again."""
    input:
        rules.evaluate.output,
    output:
        layout.scored("{policy}", "{behaviour}", "{shard}"),
    log:
        layout.log("score", "{policy}", "{behaviour}", "{shard}"),
    priority: lambda wildcards: graph.priority(wildcards, 2)
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=more_on_retry(1000),
        runtime=more_on_retry(graph.evaluate_minutes),
    params:
        key=graph.score_key,
    message:
        "Scoring {wildcards.policy} in {wildcards.behaviour}, shard {wildcards.shard}"
    shell:
        "job score {log:q} {threads} {wildcards.policy:q} {wildcards.behaviour:q} {wildcards.shard:q}"
