rule convert:
    """Read new scenes into a pack. As an input, a file that vanished would abort the whole evaluation."""
    output:
        directory(layout.job("convert")),
    log:
        layout.log("convert"),
    wildcard_constraints:
        job=pipeline.planned("convert"),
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
        "../scripts/convert.py"


rule classify:
    """Sort scenes again when the rules have changed. New ones are sorted as they are read."""
    input:
        pipeline.inputs,
    output:
        directory(layout.job("classify")),
    log:
        layout.log("classify"),
    wildcard_constraints:
        job=pipeline.planned("classify"),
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
        "../scripts/classify.py"


rule gather_classes:
    """Under classify with max_scenes, choose the scenes to be driven."""
    input:
        pipeline.inputs,
    output:
        directory(layout.job("gather_classes")),
    log:
        layout.log("gather_classes"),
    wildcard_constraints:
        job=pipeline.planned("gather_classes"),
    priority: pipeline.priority
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        plan=plan,
        label=pipeline.label,
    message:
        "{params.label}"
    script:
        "../scripts/gather_classes.py"


rule manifest:
    """Write each class's .bin maps and manifest.json from the packs."""
    input:
        pipeline.inputs,
    output:
        directory(layout.job("manifest")),
    log:
        layout.log("manifest"),
    wildcard_constraints:
        job=pipeline.planned("manifest"),
    priority: pipeline.priority
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        plan=plan,
        label=pipeline.label,
    message:
        "{params.label}"
    script:
        "../scripts/manifest.py"
