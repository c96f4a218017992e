rule maps:
    input:
        graph.all_maps,


rule tables:
    input:
        rules.write_tables.output,
        graph.all_rollouts,


rule videos:
    input:
        graph.all_videos,


rule plots:
    input:
        rules.write_plots.output,


rule report:
    input:
        rules.write_report.output,
        graph.all_rollouts,
