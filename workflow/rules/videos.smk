rule render:
    """Some of one policy's videos. Which scenes get one depends on their scores."""
    input:
        pipeline.inputs,
    output:
        directory(layout.job("render")),
    log:
        layout.log("render"),
    wildcard_constraints:
        job=pipeline.planned("render"),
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
        "../scripts/render.py"


rule video:
    """Any one video, asked for by its path."""
    input:
        pipeline.outputs("convert", "classify", "evaluate", "score"),
    output:
        layout.videos / "{video}",
    log:
        layout.log("video", "{video}"),
    wildcard_constraints:
        video=r".+/.+/.+\.(mp4|gif)",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        plan=plan,
    message:
        "Rendering {output}"
    script:
        "../scripts/video.py"
