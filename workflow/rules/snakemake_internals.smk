# All that we use of Snakemake's `workflow` object, which is not part of its documented interface.
# pyproject.toml admits only the versions that tests/workflow has passed with.

from pathlib import Path

from snakemake.iocontainers import Wildcards
from snakemake.utils import available_cpu_count

project = Path(workflow.snakefile).resolve().parents[2]
is_imported = Path(workflow.main_snakefile).resolve() != project / "Snakefile"


# What was asked for


def config_files():
    """Those given with --configfile."""
    return list(workflow.config_settings.configfiles)


def config_options():
    """What was given with --config."""
    return workflow.config_settings.config


def importer_config_files():
    """Those of the workflow that imports this one as a module."""
    return list(dict.fromkeys(map(str, workflow.configfiles)))


def uses_conda():
    return "conda" in map(str, workflow.deployment_settings.deployment_method)


def uses_remote_storage():
    return workflow.storage_settings.default_storage_provider is not None


def may_write():
    """False for a dry run, a summary, a report and the like."""
    return workflow.executor_plugin is not None and not workflow.dryrun


def only_touches():
    return workflow.touch


def runs_locally():
    return workflow.local_exec


def is_controller():
    """False for the Snakemakes inside a cluster's job."""
    return workflow.is_main_process


# The jobs


def is_forced(rule_name, outputs):
    """Whether --force, --forcerun or --forceall names the rule or one of the job's outputs."""
    dag = workflow.dag
    return getattr(rules, rule_name).rule in dag.forcerules or bool(dag.forcefiles & set(outputs))


def rule_docstring(rule_name):
    return getattr(rules, rule_name).rule.docstring


def snakefiles_that_make(file):
    """Where the rules stand that could write the file."""
    makers = (maker for maker in workflow.rules if maker.is_producer(file))
    return [Path(str(maker.snakefile)).resolve() for maker in makers]


def as_wildcards(values):
    return Wildcards(fromdict=values)


def waiting_jobs():
    return list(workflow.dag.needrun_jobs())


def finished_jobs():
    return list(workflow.dag.finished_jobs)


# Locks and limits


def clear_locks():
    """What --unlock does."""
    workflow.persistence.cleanup_locks()
    Path(workflow.persistence.path, "locks").mkdir(exist_ok=True)  # which that removes


def use_every_core_by_default():
    """A profile cannot say so without capping the jobs on a cluster too."""
    limits = workflow.resource_settings
    if limits.cores is None and limits.nodes is None:
        limits.cores = available_cpu_count()
        workflow.register_resource("_cores", limits.cores)


def core_count():
    return workflow.resource_settings.cores or available_cpu_count()


def memory_limit_mb():
    """That of --resources mem_mb=…, or None."""
    return workflow.resource_settings.resources.get("mem_mb").value


def limit_memory(mb):
    workflow.register_resource("mem_mb", mb)
