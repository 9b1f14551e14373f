# snakemake --workflow-profile profiles/slurm
# This replaces profiles/default. Each rule states its own memory and runtime.
executor: slurm
jobs: 128
# Small jobs run where Snakemake does.
local-cores: 2
# Memory and runtime double with each retry.
retries: 2
latency-wait: 60
# Set your own here, or with --default-resources slurm_account=… slurm_partition=…
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition

# As in profiles/default.
logger: attractorlab
max-checksum-file-size: 10GB
rerun-incomplete: true
scheduler: greedy
