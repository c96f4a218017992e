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


rule all:
    default_target: True
    input:
        graph.all_maps,
        graph.all_rollouts,
        rules.write_tables.output,
        rules.write_plots.output,
        rules.write_report.output,
        graph.all_videos,
        rules.track.output if settings.track.enabled else [],
