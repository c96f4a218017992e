from roadtest.pipeline.resources import more_on_retry


rule classify:
    """Find the classes of one shard of an unsorted folder. The key in the path says all it depends on."""
    output:
        layout.classified("{key}"),
    log:
        layout.log("classify", "{key}"),
    priority: graph.top_priority
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=more_on_retry(800),
        runtime=more_on_retry(20),
    message:
        "Classifying scenes"
    shell:
        "job classify {log:q} {threads} {wildcards.key:q}"


checkpoint gather_classes:
    """The jobs of each class are planned once this has run."""
    input:
        graph.classified,
    output:
        layout.classes("{key}"),
    log:
        layout.log("classify", "gather-{key}"),
    localrule: True
    conda:
        "../../envs/environment.yaml"
    message:
        "Gathering the classes"
    shell:
        "job gather_classes {log:q} {threads}"


rule convert:
    """Write one shard's maps. Only their record is declared, so that the DAG stays small."""
    input:
        layout.owner,
    output:
        layout.converted("{dialect}", "{behaviour}", "{shard}"),
    log:
        layout.log("convert", "{dialect}", "{behaviour}", "{shard}"),
    priority: graph.top_priority
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=more_on_retry(800),
        runtime=more_on_retry(20),
    params:
        key=graph.convert_key,
    message:
        "Reading shard {wildcards.shard} of {wildcards.behaviour}"
    shell:
        "job convert {log:q} {threads} {wildcards.dialect:q} {wildcards.behaviour:q} {wildcards.shard:q}"


rule manifest:
    """List a class's maps, and clear away those of scenes that have gone."""
    input:
        graph.manifest_inputs,
    output:
        layout.results / "maps{suffix,|-drive-3.0}" / "{behaviour}" / "manifest.json",
    log:
        layout.log("manifest{suffix}", "{behaviour}"),
    priority: graph.top_priority
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        key=graph.manifest_key,
    message:
        "Listing the maps of {wildcards.behaviour}"
    shell:
        "job manifest {log:q} {threads} {wildcards.behaviour:q} {wildcards.suffix:q}"
