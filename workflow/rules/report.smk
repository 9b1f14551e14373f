# The table of claims, and the report.

papers = expand(f"{results}/cache/claims/{{paper}}.nc", paper=["carroll", "li_nara"])


rule claims:
    """One row a claim, with its verdict."""
    input:
        papers=papers,
        key=key("claims", "claims.table:claims_table", note=cfg.note),
    output:
        f"{results}/claims.csv",
    log:
        f"{results}/logs/claims.log",
    benchmark:
        f"{results}/benchmarks/claims.tsv"
    localrule: True
    conda:
        environment
    resources:
        **needs(small_cost),
    params:
        command=stage_command,
    shell:
        "{params.command:q} 2> {log:q}"


rule published:
    """Every result that the config asks for, but the report."""
    input:
        rules.carroll.input,
        rules.li_nara.input,
        rules.claims.output,
        rules.identifier_study.input,
        rules.robustness_study.input,
        rules.catalogue.input,
        rules.experiments.input,
        rules.targets.input,
        rules.recordings.input,
