# snakemake --profile profiles/slurm, or roadtest run --profile slurm. See docs/clusters.md.
executor: slurm
jobs: 50
local-cores: 2  # for summaries, tables, plots and the report
retries: 2  # each attempt doubles memory and time
latency-wait: 60
# Works without an accounting database. Change it to sacct if your cluster discourages squeue.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
# So that --group-components shard=N packs N shards into one submission.
groups:
  evaluate: shard
  score: shard
# default-resources:
#   slurm_account: my-account
#   slurm_partition: cpu
