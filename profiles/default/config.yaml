# Snakemake applies this to every run, over any --profile. So it holds nothing that a cluster must change.
scheduler: greedy  # the default takes minutes over a thousand jobs
quiet: [host, reason]  # jobs are keyed by hashes, so Snakemake's reasons would say little
keep-going: true  # a failed job holds back only what depends on it
# After a kill, the same command resumes. roadtest has a lock of its own, which dies with its process.
rerun-incomplete: true
nolock: true
