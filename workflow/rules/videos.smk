from roadtest.pipeline.resources import more_on_retry


rule render:
    """Some of one policy's videos in one class. Which scenes get one depends on their scores."""
    input:
        graph.video_inputs,
    output:
        layout.rendered("{policy}", "{behaviour}", "{part}"),
    log:
        layout.log("render", "{policy}", "{behaviour}", "{part}"),
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=more_on_retry(1000),
        runtime=more_on_retry(15),
    params:
        key=graph.videos_key,
    message:
        "Rendering {wildcards.policy} in {wildcards.behaviour}"
    shell:
        "job render {log:q} {threads} {wildcards.policy:q} {wildcards.behaviour:q} {wildcards.part:q}"


rule video:
    """Any one video, asked for by its path."""
    input:
        graph.video_inputs,
        layout.video_look,
    output:
        layout.video("{policy}", "{behaviour}", "{scene}", "{suffix,mp4|gif}"),
    log:
        layout.log("video", "{policy}", "{behaviour}", "{scene}.{suffix}"),
    localrule: True
    conda:
        "../../envs/environment.yaml"
    message:
        "Rendering {output}"
    shell:
        "job video {log:q} {threads} {wildcards.policy:q} {wildcards.behaviour:q} {wildcards.scene:q} {wildcards.suffix:q}"
