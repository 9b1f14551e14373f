# Carroll 2018: P_E against N, M and noise. Each point is the config with those keys changed.

from attractorlab.config.arguments import sweep_arguments
from attractorlab.config.variants import varied

CENTRE = dict(length=cfg.signals.section_length, nodes=cfg.reservoir.nodes, noise=cfg.signals.noise)


wildcard_constraints:
    length=r"\d+",
    nodes=r"\d+",
    noise=r"[\d.e+-]+",


def score_files(**swept):
    """The points of a sweep. All sweeps cross at the config's own values."""
    return expand(
        f"{results}/cache/scores/N{{length}}-M{{nodes}}-noise{{noise}}.nc", **CENTRE | swept
    )


def differs(wildcards):
    return {name for name, value in CENTRE.items() if float(wildcards[name]) != value}


def sweep_at(wildcards):
    """The sweep whose methods are scored at a point. That over N has them all."""
    if differs(wildcards) <= {"length"}:
        return "length"
    return "noise" if "noise" in differs(wildcards) else "nodes"


def methods_at(wildcards):
    return sweep_arguments(cfg, sweep_at(wildcards))["methods"]


def point_arguments(wildcards):
    changes = {
        "reservoir.nodes": wildcards.nodes,
        "signals.noise": wildcards.noise,
    }
    if int(wildcards.length) > cfg.signals.section_length:
        raise InputError(f"N = {wildcards.length} is more than signals.section_length")
    arguments = sweep_arguments(varied(cfg, changes), sweep_at(wildcards))
    return arguments | dict(length=int(wildcards.length))


def known_fingerprints(wildcards):
    """At the centre they have been computed already."""
    return (
        {} if differs(wildcards) else dict(coefficients=f"{results}/identification/coefficients.nc")
    )


rule score:
    """P_E at one point of the sweeps over N, M and noise."""
    input:
        unpack(known_fingerprints),
        signals=f"{results}/identification/signals.nc",
        statistics=f"{results}/identification/statistics.nc",
        network=f"{results}/cache/networks/M{{nodes}}.nc",
        key=key("score", "identification.methods:score_methods", point_arguments),
    output:
        f"{results}/cache/scores/N{{length}}-M{{nodes}}-noise{{noise}}.nc",
    log:
        f"{results}/logs/score/N{{length}}-M{{nodes}}-noise{{noise}}.log",
    benchmark:
        f"{results}/benchmarks/score/N{{length}}-M{{nodes}}-noise{{noise}}.tsv"
    priority: lambda wildcards: min(19, round(score_cost(wildcards)[1] / 2))
    conda:
        environment
    # The largest networks would otherwise set the time of the whole run on a cluster.
    threads: lambda wildcards: max(1, min(8, round(score_cost(wildcards)[1] / 20)))
    resources:
        **needs(score_cost),
    params:
        command=stage_command,
    shell:
        "{params.command:q} 2> {log:q}"


rule pe_length:
    """P_E against the samples N in a section, for every method (Fig. 8)."""
    input:
        points=score_files(length=cfg.identification.lengths),
        key=key(
            "pe_length",
            "identification.gather:gather",
            dimension="length",
            values=cfg.identification.lengths,
            methods=sweep_arguments(cfg, "length")["methods"],
        ),
    output:
        f"{results}/identification/pe_length.nc",
    log:
        f"{results}/logs/pe_length.log",
    benchmark:
        f"{results}/benchmarks/pe_length.tsv"
    localrule: True
    conda:
        environment
    resources:
        **needs(small_cost),
    params:
        command=stage_command,
    shell:
        "{params.command:q} 2> {log:q}"


rule pe_nodes:
    """P_E against the number of nodes M (Fig. 9)."""
    input:
        points=score_files(nodes=cfg.identification.nodes),
        key=key(
            "pe_nodes",
            "identification.gather:gather",
            dimension="nodes",
            values=cfg.identification.nodes,
            methods=sweep_arguments(cfg, "nodes")["methods"],
        ),
    output:
        f"{results}/identification/pe_nodes.nc",
    log:
        f"{results}/logs/pe_nodes.log",
    benchmark:
        f"{results}/benchmarks/pe_nodes.tsv"
    localrule: True
    conda:
        environment
    resources:
        **needs(small_cost),
    params:
        command=stage_command,
    shell:
        "{params.command:q} 2> {log:q}"


rule pe_noise:
    """P_E against noise (Fig. 10)."""
    input:
        points=score_files(noise=cfg.identification.noise),
        key=key(
            "pe_noise",
            "identification.gather:gather",
            dimension="noise",
            values=cfg.identification.noise,
            methods=sweep_arguments(cfg, "noise")["methods"],
        ),
    output:
        f"{results}/identification/pe_noise.nc",
    log:
        f"{results}/logs/pe_noise.log",
    benchmark:
        f"{results}/benchmarks/pe_noise.tsv"
    localrule: True
    conda:
        environment
    resources:
        **needs(small_cost),
    params:
        command=stage_command,
    shell:
        "{params.command:q} 2> {log:q}"
