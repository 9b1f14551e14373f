# Turns each rule of the plan into a Snakemake rule.

import atexit
import math
import re
import sys

from snakemake.utils import available_cpu_count

this_run = Run(cfg, plan)


def close_run():
    """At exit, since Snakemake calls no handler when it has nothing to do."""
    if workflow.executor_plugin and not workflow.dryrun:
        this_run.finish()


if workflow.is_main_process:
    this_run.prepare()
    atexit.register(close_run)
    # A bare `snakemake` takes every core. A profile cannot say so without capping a cluster too.
    given = workflow.resource_settings
    if given.cores is None and given.nodes is None:
        given.cores = available_cpu_count()
        workflow.register_resource("_cores", given.cores)


def of_job(planned, value):
    return lambda wildcards: value(this_run.job(planned, wildcards))


def growing(planned, value):
    """A resource that doubles with each retry."""
    return lambda wildcards, attempt: math.ceil(
        value(this_run.job(planned, wildcards)) * 2 ** (attempt - 1)
    )


def caption_file(job):
    return Path(this_run.path(job.outputs[-1]))


def for_report(path):
    """Mark a picture for `snakemake --report`, which reads the caption that was saved with it."""
    if path.endswith(".png"):
        return report(path, caption="../report/caption.rst", category="Figures")
    return path


for planned in this_run.rules:

    rule:
        name:
            planned.name
        input:
            of_job(planned, this_run.inputs),
            key=this_run.key(planned),
        output:
            list(map(for_report, this_run.outputs(planned))),
        log:
            this_run.side_file(planned, "logs", ".log"),
        benchmark:
            this_run.side_file(planned, "benchmarks", ".tsv")
        wildcard_constraints:
            part="|".join(map(re.escape, planned.jobs)),
        priority: of_job(planned, this_run.priorities.get)
        conda:
            "../../environment.yml"
        resources:
            mem_mb=growing(planned, lambda job: job.mem_mb),
            runtime=growing(planned, lambda job: 2 + 3 * job.seconds / 60),
        params:
            python=sys.executable,
            script=Path(workflow.basedir, "workflow/scripts/run_job.py"),
            results=cfg.results,
            caption=of_job(planned, caption_file),
        shell:
            "{params.python:q} {params.script:q} {input.key:q} {params.results:q} {log:q} 2> {log:q}"

    if this_run.is_small(planned):
        workflow.localrules(planned.name)


onstart:
    with plain_errors():
        if workflow.local_exec:
            asked = workflow.resource_settings.resources.get("mem_mb")
            room = this_run.check_memory(asked and asked.value)
            workflow.register_resource("mem_mb", room)
        this_run.start()


onerror:
    this_run.failed = True
