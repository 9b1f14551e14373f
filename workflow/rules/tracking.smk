# Li & Nara 2007: the network, its dynamics, the chases, and users' own targets.

from itertools import groupby

tracking = cfg.tracking
neurons, chase_rules = tracking.network.neurons, tracking.chase
# Times and memory were measured at 400 neurons.
network_scale = neurons / 400
tracking_mb = 300 + 12 * network_scale**2


def chase_costs(targets, connectivities, step_lengths, repeats=1):
    """mem_mb and seconds of chasing over a grid, `repeats` times."""
    paths = targets * len(step_lengths) * chase_rules.steps
    chases = repeats * targets * len(step_lengths) * chase_rules.trials
    nanoseconds = sum(25 + 0.3 * r for r in connectivities) * max(network_scale, 1) ** 1.5
    return dict(
        mem_mb=tracking_mb + 160 + (60 * paths + 8 * chases * len(connectivities)) / 1e6,
        seconds=3 + chases * chase_rules.steps * nanoseconds * 1e-9,
    )


def gather_mb(targets, grid, repeats=1):
    cells = repeats * targets * len(grid.connectivities) * len(grid.step_lengths)
    return 300 + 16e-6 * cells * chase_rules.trials


def tracking_stage(name, function, **arguments):
    stage = plan.rule(name, f"tracking/{name}.nc", f"tracking.{function}")
    return stage.job(**{"mem_mb": tracking_mb, **arguments})


cycle_network = tracking_stage("network", "network:build", settings=tracking.network, seed=cfg.seed)
on_network = dict(network=cycle_network, seed=cfg.seed)
basin_volumes = tracking_stage(
    "basins",
    "basins:run",
    **on_network,
    settings=tracking.basins,
    seconds=3 + 1e-5 * tracking.basins.samples * network_scale**2,
)
bifurcation = tracking_stage(
    "bifurcation",
    "bifurcation:run",
    network=cycle_network,
    settings=tracking.bifurcation,
    seconds=3
    + network_scale**3
    + (tracking.bifurcation.transient + tracking.bifurcation.periods) * network_scale / 100,
)
free_motions = tracking_stage(
    "motions",
    "motions:run",
    **on_network,
    settings=tracking.motions,
    mem_mb=tracking_mb + 2e-4 * tracking.motions.trials * tracking.motions.steps,
)
wandering_steps = tracking.staying.steps * len(tracking.staying.connectivities)
staying_times = tracking_stage(
    "staying_times",
    "staying:run",
    **on_network,
    settings=tracking.staying,
    periods=tracking.basins.periods,
    mem_mb=tracking_mb + 5e-5 * wandering_steps,
    seconds=3 + 3e-5 * wandering_steps * network_scale,
)
sampling_chases = dict(
    **on_network, settings=tracking.samples, rules=chase_rules, mem_mb=tracking_mb + 160
)
sample_chases = tracking_stage(
    "chases", "samples:run", **sampling_chases, targets=tracking.trajectories
)


def grid_blocks(stage, prefix, targets, count):
    """A job for each fixed block of r, so that one more r computes only its own block."""
    blocks = groupby(
        tracking.grid.connectivities, lambda r: (r - 1) // tracking.connectivities_per_job
    )
    return [
        stage.job(
            f"{prefix}r{block[0]}-{block[-1]}",
            **on_network,
            targets=targets,
            grid=dict(connectivities=block, step_lengths=tracking.grid.step_lengths),
            rules=chase_rules,
            **chase_costs(count, block, tracking.grid.step_lengths),
        )
        for block in (list(values) for _, values in blocks)
    ]


trajectory_count = len(tracking.trajectories)
success_block = plan.rule("success_block", "cache/success/{part}.nc", "tracking.grid:block")
success_grid = tracking_stage(
    "success_rate",
    "grid:gather",
    blocks=grid_blocks(success_block, "", tracking.trajectories, trajectory_count),
    mem_mb=gather_mb(trajectory_count, tracking.grid),
)

coarse_grid, scanned = tracking.coarse_grid, tracking.scan
scan_distance = plan.rule("scan_distance", "cache/scan/{part}.nc", "tracking.scan:at_distance")
distance_scan = tracking_stage(
    "scan",
    "scan:gather",
    distances=[
        scan_distance.job(
            f"d{distance!r}",
            **on_network,
            trajectories=tracking.trajectories,
            grid=coarse_grid,
            start_distance=distance,
            capture_radii=scanned.capture_radii,
            steps=chase_rules.steps,
            trials=chase_rules.trials,
            **chase_costs(
                trajectory_count,
                coarse_grid.connectivities,
                coarse_grid.step_lengths,
                len(scanned.capture_radii),
            ),
        )
        for distance in scanned.start_distances
    ],
    mem_mb=gather_mb(
        trajectory_count, coarse_grid, len(scanned.start_distances) * len(scanned.capture_radii)
    ),
)

li_nara_claims = plan.rule(
    "li_nara_claims", "cache/claims/li_nara.nc", "claims.li_nara:verdicts"
).job(
    basins=basin_volumes,
    bifurcation=bifurcation,
    motions=free_motions,
    grid=success_grid,
    staying=staying_times,
    scan=distance_scan,
    seed=cfg.seed,
    mem_mb=gather_mb(trajectory_count, tracking.grid) + 0.025 * chase_rules.trials,
)

for name, function, inputs in [
    ("fig01", "schematics:draw_network", {}),
    ("fig02", "basins:draw", dict(basins=basin_volumes)),
    ("fig03", "bifurcation:draw", dict(bifurcation=bifurcation)),
    ("fig04", "patterns:draw", dict(network=cycle_network)),
    ("fig05", "motions:draw_monotonic", dict(motions=free_motions)),
    ("fig06", "motions:draw_chaotic", dict(motions=free_motions)),
    ("fig07", "schematics:draw_control", {}),
    ("fig08", "trajectories:draw", dict(chases=sample_chases)),
    ("fig09", "chases:draw_circle", dict(chases=sample_chases)),
    ("fig10", "chases:draw_line", dict(chases=sample_chases)),
    ("fig11", "surfaces:draw_circle", dict(grid=success_grid)),
    ("fig12", "slices:draw", dict(grid=success_grid)),
    ("fig13", "surfaces:draw_lines", dict(grid=success_grid)),
    ("fig14", "staying:draw", dict(staying=staying_times)),
    ("heat_maps", "heat_maps:draw", dict(grid=success_grid)),
    ("scan", "scan:draw", dict(scan=distance_scan, grid=success_grid)),
]:
    figure.job(f"li_nara/{name}", f"figures.li_nara.{function}", **inputs)

target_waypoints = plan.rule(
    "target_waypoints", "cache/waypoints/{part}.nc", "tracking.waypoints:read"
)
target_block = plan.rule("target_block", "cache/target_success/{part}.nc", "tracking.grid:block")
target_grid = plan.rule("target_grid", "targets/{part}.nc", "tracking.grid:gather")
target_chases = plan.rule("target_chases", "cache/target_chases/{part}.nc", "tracking.samples:run")
for name, path in tracking.targets.items():
    part = safe_name(name)
    waypoints = target_waypoints.job(
        part, path=UserFile(path), name=name, capture_radius=chase_rules.capture_radius
    )
    figure.job(
        f"targets/{part}",
        "figures.li_nara.own_target:draw",
        grid=target_grid.job(
            part,
            blocks=grid_blocks(target_block, f"{part}/", waypoints, 1),
            mem_mb=gather_mb(1, tracking.grid),
        ),
        chases=target_chases.job(part, **sampling_chases, targets=waypoints),
    )
