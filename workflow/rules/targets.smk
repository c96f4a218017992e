rule maps:
    input:
        graph.all_maps,
    message:
        "Done: maps"


rule tables:
    input:
        rules.write_tables.output,
        graph.all_rollouts,
    message:
        "Done: tables"


rule videos:
    input:
        graph.all_videos,
    message:
        "Done: videos"


rule plots:
    input:
        rules.write_plots.output,
    message:
        "Done: plots"


rule report:
    input:
        rules.write_report.output,
        graph.all_rollouts,
    message:
        "Done: report"
