# Used unless --workflow-profile names another. It chooses no executor, caps no jobs and keeps
# Snakemake's lock, so that a site's own --profile can lie under it.

# One progress bar. --quiet host shows each job instead.
logger: attractorlab
# An input that was only touched reruns nothing, however large.
max-checksum-file-size: 10GB
# A killed run is finished by the next.
rerun-incomplete: true
# The default solver has no build for Apple silicon.
scheduler: greedy
