# Past Li & Nara: chaos against other searches, and the claims under other networks and readings.

search_comparison = plan.rule(
    "searches", "extended/searches.nc", "tracking.searches:compare", study="searches"
).job(
    **on_network,
    trajectories=tracking.trajectories,
    connectivities=tracking.search_connectivities,
    step_lengths=coarse_grid.step_lengths,
    rules=chase_rules,
    # Each r has chaos and its chance level; the six searches without an r cost about as much.
    **chase_costs(trajectory_count, tracking.search_connectivities, coarse_grid.step_lengths, 12),
)
plan.rule(
    "searches_figure",
    "figures/extended/searches",
    "figures.li_nara.searches:draw",
    suffixes=FIGURE,
    study="searches",
).job(searches=search_comparison)

li_nara_variant = plan.rule(
    "li_nara_variant",
    "cache/robustness/li_nara/{part}.nc",
    "studies.tracking_robustness:variant",
    study="robustness",
)


def li_nara_judged(part, slowdown=1, **change):
    costs = chase_costs(trajectory_count, coarse_grid.connectivities, coarse_grid.step_lengths, 2)
    return li_nara_variant.job(
        part,
        size=tracking.network,
        basins=tracking.basins,
        bifurcation=tracking.bifurcation,
        motions=tracking.motions,
        staying=tracking.staying,
        trajectories=tracking.trajectories,
        grid=coarse_grid,
        rules=chase_rules,
        seed=cfg.seed,
        **change,
        mem_mb=costs["mem_mb"] + 20 * (slowdown - 1) * network_scale**2,
        seconds=slowdown * (costs["seconds"] + staying_times.seconds),
    )


li_nara_baseline = li_nara_judged("baseline")
li_nara_repeats = {
    f"network {repeat}": li_nara_judged(f"network{repeat}", repeat=repeat)
    for repeat in range(1, tracking.repeats + 1)
}
li_nara_assumptions = {"G redrawn each step": li_nara_judged("redrawn", slowdown=7, redrawn=True)}
