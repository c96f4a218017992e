# Snakemake applies this to every evaluation, over any --profile. So it holds nothing that a cluster must change.
scheduler: greedy  # the default takes minutes over a thousand jobs
keep-going: true  # a failed job holds back only what depends on it
# The planner decides what is missing, so Snakemake needs no memory of earlier evaluations, and has no reasons to give.
drop-metadata: true
quiet: [host, reason]
# After a kill, the same command resumes. roadtest has a lock of its own, which dies with its process.
rerun-incomplete: true
nolock: true
