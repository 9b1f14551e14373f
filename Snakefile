# Both papers, the studies and your recordings. docs/architecture.md explains the parts.

import gc
from pathlib import Path

from snakemake.utils import min_version

from attractorlab.config.loading import load_config
from attractorlab.pipeline.plan import FIGURE, Plan, UserFile, safe_name
from attractorlab.pipeline.run import Run, plain_errors

min_version("9.20")
# Snakemake has just imported a great deal; sweeping that for garbage would slow a short run.
gc.freeze()

with plain_errors():
    base = Path("config.yaml")
    base = base if base.exists() else Path(workflow.basedir, base)
    cfg = load_config(base, workflow.config_settings.configfiles, config)
    plan = Plan(cfg.seed, cfg.note)
    figure = plan.rule("figure", "figures/{part}", suffixes=FIGURE)

    include: "workflow/rules/signals.smk"
    include: "workflow/rules/identification.smk"
    include: "workflow/rules/carroll.smk"
    include: "workflow/rules/tracking.smk"
    include: "workflow/rules/tracking_studies.smk"
    include: "workflow/rules/studies.smk"
    include: "workflow/rules/recordings.smk"
    include: "workflow/rules/report.smk"
    include: "workflow/rules/jobs.smk"


rule all:
    default_target: True
    input:
        this_run.targets,
