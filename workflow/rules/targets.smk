rule maps:
    input:
        pipeline.outputs("manifest"),
    message:
        "Done: maps"


rule load:
    """Checkpoints are loaded by the jobs that drive them."""
    input:
        pipeline.outputs("evaluate"),
    message:
        "Done: load"


rule verdict:
    """Every table but episodes.parquet."""
    input:
        pipeline.outputs("write_tables", subject="verdict") or pipeline.outputs("write_tables"),
    message:
        "Done: verdict"


rule tables:
    input:
        pipeline.outputs("write_tables", subject="tables"),
        rules.maps.input,
    message:
        "Done: tables"


rule videos:
    input:
        pipeline.outputs("render"),
    message:
        "Done: videos"


rule plots:
    input:
        pipeline.outputs("write_plots"),
        rules.tables.input,
    message:
        "Done: plots"


rule report:
    input:
        pipeline.outputs("write_report"),
        rules.tables.input,
    message:
        "Done: report"
