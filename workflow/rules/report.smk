# The table of claims, and the report.

home = Path(workflow.snakefile).parents[2]
papers = [carroll_claims, li_nara_claims]
plan.rule("claims", "claims.csv", "claims.table:claims_table").job(papers=papers, note=cfg.note)

reported = [job for wanted in plan.wanted(dict(cfg.studies)) for job in wanted.jobs.values()]
plan.rule("html_report", "report.html", "report.page:render").job(
    template=UserFile(home / "workflow/report/report.html"),
    papers=papers,
    variants=variants if cfg.studies.robustness else None,
    figures={
        job.outputs[0].removeprefix("figures/").removesuffix(".png"): job.files
        for job in reported
        if job.outputs[0].endswith(".png")
    },
    success=success_grid,
    method_pages=[UserFile(home / "docs" / page) for page in ("identification.md", "tracking.md")],
    config=cfg,
    jobs=[job.name for job in reported],
)
