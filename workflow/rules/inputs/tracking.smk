# The input functions of tracking.smk.

from itertools import groupby


def block_files():
    """A job for each fixed block of r, so that one more r computes only its own block."""
    size = cfg.tracking.connectivities_per_job
    blocks = [
        [*rs] for _, rs in groupby(cfg.tracking.grid.connectivities, lambda r: (r - 1) // size)
    ]
    return [f"{results}/cache/success/r{block[0]}-{block[-1]}.nc" for block in blocks]


def block_of(wildcards):
    first, last = int(wildcards.first_r), int(wildcards.last_r)
    return [r for r in cfg.tracking.grid.connectivities if first <= r <= last]


def block_grid(wildcards):
    return dict(
        grid=dict(connectivities=block_of(wildcards), step_lengths=cfg.tracking.grid.step_lengths)
    )


def search_settings(connectivities):
    return dict(
        trajectories=cfg.tracking.trajectories,
        connectivities=connectivities,
        step_lengths=cfg.tracking.coarse_grid.step_lengths,
        rules=cfg.tracking.chase,
    )
