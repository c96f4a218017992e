TABLES = ["episodes", "summary", "comparisons", "excluded", "scenes", "policies", "best", "groups"]


rule summarise:
    """Summaries are kept for each policy, so that one more checkpoint costs only its own."""
    input:
        graph.summarise_inputs,
    output:
        layout.summarised("{policy}"),
    log:
        layout.log("summarise", "{policy}"),
    priority: lambda wildcards: graph.priority(wildcards, 3)
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        key=graph.summarise_key,
    message:
        "Summing up {wildcards.policy}"
    shell:
        "job summarise {log:q} {threads} {wildcards.policy:q}"


rule write_tables:
    """Join the summaries, and compare the policies."""
    input:
        graph.tables_inputs,
    output:
        [layout.table(name) for name in TABLES],
        layout.done("tables"),
    log:
        layout.log("tables"),
    priority: graph.top_priority
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        key=graph.tables_key,
    message:
        "Writing the tables"
    shell:
        "job write_tables {log:q} {threads}"
