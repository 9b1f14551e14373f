# Carroll 2018: the figures and the claims.

for number, (function, inputs) in enumerate(
    [
        ("block_diagram:draw", dict(network=selected_network(reservoir.nodes))),
        ("signal_statistics:draw_attractor", dict(statistics=statistics, lyapunov=lyapunov)),
        ("signal_statistics:draw_autocorrelation", dict(statistics=statistics)),
        ("training_error:draw", dict(errors=time_constants)),
        ("delays:draw_delay", dict(scores=pe["delay"])),
        ("signal_statistics:draw_information", dict(statistics=statistics)),
        ("delays:draw_added_delay", dict(scores=pe["added_delay"])),
        ("sweeps:draw_length", dict(scores=pe["length"])),
        ("sweeps:draw_nodes", dict(scores=pe["nodes"])),
        ("sweeps:draw_noise", dict(scores=pe["noise"])),
    ],
    start=1,
):
    figure.job(f"carroll/fig{number:02}", f"figures.carroll.{function}", **inputs)
figure.job(
    "carroll/pairs", "figures.carroll.pairs:draw", scores=scored(full_length, reservoir.nodes, 0.0)
)

carroll_claims = plan.rule(
    "carroll_claims", "cache/claims/carroll.nc", "claims.carroll:judge_claims"
).job(statistics=statistics, lyapunov=lyapunov, training=time_constants, scores=pe)
