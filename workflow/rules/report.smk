rule write_plots:
    """Each class over checkpoints, and an overview."""
    input:
        rules.write_tables.output,
    output:
        layout.results / "plots" / "overview.png",
    log:
        layout.log("plots"),
    priority: graph.top_priority
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        key=graph.keys.plots(),
    message:
        "Drawing the plots"
    shell:
        "job write_plots {log:q} {threads}"


rule write_report:
    """The static HTML report, with its replays."""
    input:
        rules.write_tables.output,
    output:
        layout.results / "report" / "index.html",
    log:
        layout.log("report"),
    priority: graph.top_priority
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        key=graph.keys.report(),
    message:
        "Writing the report"
    shell:
        "job write_report {log:q} {threads}"


rule track:
    """Send what is new to Weights & Biases and TensorBoard."""
    input:
        rules.write_tables.output,
        graph.all_videos if settings.track.videos else [],
    output:
        layout.done("track"),
    log:
        layout.log("track"),
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        key=graph.keys.track(),
    message:
        "Sending to the trackers"
    shell:
        "job track {log:q} {threads}"
