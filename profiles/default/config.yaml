# Used unless --workflow-profile names another. It chooses no executor and caps no jobs, so that a
# site's own --profile can.

# Receipts decide what is out of date, and tell Snakemake through file times alone.
rerun-triggers: [mtime]
max-checksum-file-size: "0"
# A killed run is finished by the next. The Snakefile takes a lock that ends with its process.
rerun-incomplete: true
nolock: true
# The default solver has no build for Apple silicon.
scheduler: greedy
quiet: [rules, host]
