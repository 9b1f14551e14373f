# The studies of identification, and how firm both papers' claims are.


def changed(settings, **changes):
    return settings.model_copy(update=changes)


identifying = plan.rule(
    "identifier_score",
    "cache/identifier/{part}.nc",
    "studies.identifier:score_identifiers",
    study="identifier",
)
identifier = plan.rule(
    "identifier", "extended/identifier.nc", "identification.gather:gather_grid", study="identifier"
).job(
    points=[
        [
            identifying.job(
                f"N{length}-noise{noise}",
                signals=signals,
                statistics=statistics,
                network=selected_network(reservoir.nodes),
                setup=changed(
                    setup, readout=changed(reservoir.readout, transient=cfg.identifier.transient)
                ),
                length=length,
                noise=noise,
                mem_mb=fit_mb() + density_mb + 60e-6 * section_count**2,
                seconds=4 + 2 * fit_seconds(section_count, length) + 100 * score_seconds,
            )
            for noise in cfg.identifier.noise
        ]
        for length in cfg.identifier.lengths
    ],
    lengths=cfg.identifier.lengths,
    noise=cfg.identifier.noise,
)
identifier_figure = plan.rule(
    "identifier_figure", "figures/extended/{part}", suffixes=FIGURE, study="identifier"
)
identifier_figure.job("identifier", "figures.studies.identifier:draw_errors", scores=identifier)
identifier_figure.job("confusion", "figures.studies.identifier:draw_confusion", scores=identifier)

rejudging = plan.rule(
    "carroll_variant",
    "cache/robustness/carroll/{part}.nc",
    "studies.carroll_robustness:judge_variant",
    study="robustness",
)
coarse = cfg.robustness


def carroll_variant(
    label, seed=cfg.seed, delay_rule="own", substeps=reservoir.dynamics.substeps, **comparison
):
    sections = len(sources) * min(coarse.sections, cfg.signals.sections)
    seconds = fit_seconds(sections, 2 * full_length + sum(coarse.lengths))
    seconds += sum(fit_seconds(sections, nodes=nodes) for nodes in coarse.nodes)
    return {
        label: rejudging.job(
            safe_name(label.replace(" ", "_").replace("τ", "delay")),
            signals=signals,
            statistics=statistics,
            lyapunov=lyapunov,
            nodes=reservoir.nodes,
            flow=cfg.signals.flows[reservoir.selection.flow],
            sampling=cfg.signals.sampling,
            selection=reservoir.selection,
            setup=changed(
                setup,
                seed=seed,
                dynamics=changed(reservoir.dynamics, substeps=substeps),
                comparison=changed(sweeps.comparison, **comparison),
            ),
            grid=coarse.model_dump(exclude={"repeats", "substeps", "raw_substeps"}),
            delay_rule=delay_rule,
            mem_mb=fit_mb(max(coarse.nodes)) + density_mb,
            seconds=10 + seconds * (substeps or 2) / 2,
        )
    }


carroll_repeats, carroll_assumptions = {}, {}
for repeat in range(1, coarse.repeats + 1):
    carroll_repeats |= carroll_variant(f"reservoir {repeat}", seed=cfg.seed + repeat)
for form in ("absolute", "euclidean", "printed"):
    if form != sweeps.comparison.distance:
        carroll_assumptions |= carroll_variant(f"{form} distance", distance=form)
if sweeps.comparison.normalise:
    carroll_assumptions |= carroll_variant(
        "not normalised", substeps=coarse.raw_substeps, normalise=False
    )
else:
    carroll_assumptions |= carroll_variant("normalised", normalise=True)
for count in coarse.substeps:
    carroll_assumptions |= carroll_variant(f"{count} substeps", substeps=count)
carroll_assumptions |= carroll_variant("a common τ", delay_rule="common")

variants = plan.rule(
    "variants", "extended/robustness.nc", "claims.firmness:gather_variants", study="robustness"
).job(
    papers=[
        dict(
            baseline=carroll_variant("defaults"),
            repeat=carroll_repeats,
            assumption=carroll_assumptions,
        ),
        dict(
            baseline={"defaults": li_nara_baseline},
            repeat=li_nara_repeats,
            assumption=li_nara_assumptions,
        ),
    ]
)
plan.rule("robustness", "robustness.csv", "claims.firmness:firmness_table", study="robustness").job(
    variants=variants, note=cfg.note
)
plan.rule(
    "robustness_figure",
    "figures/extended/robustness",
    "figures.studies.robustness:draw",
    suffixes=FIGURE,
    study="robustness",
).job(variants=variants)
