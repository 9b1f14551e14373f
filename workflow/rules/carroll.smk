# Carroll 2018: the figures and the claims.


rule carroll_pairs:
    """Which systems are taken for which."""
    input:
        scores=score_files()[0],
        key=key("carroll_pairs", "figures.carroll.pairs:draw"),
    output:
        figures(schematics=["carroll/pairs"]),
    log:
        f"{results}/logs/carroll_pairs.log",
    benchmark:
        f"{results}/benchmarks/carroll_pairs.tsv"
    localrule: True
    conda:
        environment
    resources:
        **needs(figures_cost),
    params:
        command=stage_command,
    shell:
        "{params.command:q} 2> {log:q}"


rule carroll:
    """All that reproduces Carroll 2018."""
    input:
        expand(
            f"{results}/identification/{{name}}.nc",
            name=[
                "signals",
                "statistics",
                "lyapunov",
                "training_error",
                "coefficients",
                "pe_delay",
                "pe_added_delay",
                "pe_length",
                "pe_nodes",
                "pe_noise",
            ],
        ),
        rules.carroll_pairs.output,
