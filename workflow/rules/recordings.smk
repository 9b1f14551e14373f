# Your own recordings, when the config names some.

from attractorlab.caching.keys import safe_name

SWEEPS = cfg.recording_sweeps
ENTRIES = []
if cfg.recordings is not None:
    from attractorlab.io.listing import labelled_files

    with plain_errors():
        ENTRIES = labelled_files(cfg.recordings.expanduser(), SWEEPS.groups)
FILE_MB = {entry.path: entry.path.stat().st_size / 1e6 for entry in ENTRIES}
# Starting a job takes longer than a small file does, so those are read with the set.
LARGE_MB = 8
LARGE_FILES = {
    safe_name(f"{path.name}@{path.parent}"): path
    for path, size in FILE_MB.items()
    if size > LARGE_MB
}
FINGERPRINTED = [at for at, entry in enumerate(ENTRIES) if FILE_MB[entry.path] > LARGE_MB]
FILE_SETTINGS = dict(
    reading=SWEEPS.reading, seed=cfg.seed, excerpts=(SWEEPS.windows, max(SWEEPS.lengths))
)
SWEPT_VALUES = dict(length=SWEEPS.lengths, nodes=SWEEPS.nodes, noise=SWEEPS.noise)


# costs


def reading_mb(size):
    """A value takes at least two bytes in a file, and a few copies of eight in memory."""
    return 550 + min(12 * size, 1500 + 6 * size)


def recording_fingerprint_cost(size):
    return reading_mb(size), 4 + 1.5 * size


def recordings_model_cost(sizes, large_mb):
    small = [size for size in sizes if size <= large_mb]
    kept = 6 * sum(small) + 12 * (len(sizes) - len(small)) + 0.3 * len(sizes)
    return reading_mb(max(sizes)) + kept, 5 + 0.4 * sum(small) + 0.01 * len(sizes)


def recordings_sweep_cost(sizes, points):
    sweeps = cfg.recording_sweeps
    windows = max(len(sizes), min(400, len(sizes) * sweeps.windows))
    # The excerpts hold no more than the files do, at two bytes a value, nor than 64 channels.
    excerpts_mb = min(4 * sum(sizes), 64 * 8e-6 * windows * max(sweeps.lengths))
    return 600 + 0.6 * windows + 3 * excerpts_mb, 4 + points * (0.01 * windows + 0.05 * excerpts_mb)


wildcard_constraints:
    over="length|nodes|noise",


rule recording_fingerprint:
    """One large file's fingerprints, and its excerpts for the sweeps."""
    input:
        key=key(
            "recording_fingerprint",
            "recordings.training:fingerprint_file",
            lambda wildcards: dict(path=LARGE_FILES[wildcards.recording]),
            **FILE_SETTINGS,
        ),
    output:
        f"{results}/cache/recordings/files/{{recording}}.nc",
    log:
        f"{results}/logs/recording_fingerprint/{{recording}}.log",
    benchmark:
        f"{results}/benchmarks/recording_fingerprint/{{recording}}.tsv"
    conda:
        environment
    resources:
        **needs(
            lambda wildcards: recording_fingerprint_cost(FILE_MB[LARGE_FILES[wildcards.recording]])
        ),
    params:
        command=stage_command,
    shell:
        "{params.command:q} 2> {log:q}"


rule recordings_model:
    """The model, its cross-validated accuracy, and the windows that the sweeps use."""
    input:
        fingerprints=[f"{results}/cache/recordings/files/{name}.nc" for name in LARGE_FILES],
        key=key(
            "recordings_model",
            "recordings.training:train_on_files",
            fingerprinted=FINGERPRINTED,
            paths=[entry.path for entry in ENTRIES],
            labels=[entry.label for entry in ENTRIES],
            groups=[entry.group for entry in ENTRIES if entry.group is not None] or None,
            ignore_gain=SWEEPS.ignore_gain,
            **FILE_SETTINGS,
        ),
    output:
        f"{results}/recordings/model.nc",
        f"{results}/recordings/accuracy.nc",
        f"{results}/cache/recordings/windows.nc",
    log:
        f"{results}/logs/recordings_model.log",
    benchmark:
        f"{results}/benchmarks/recordings_model.tsv"
    conda:
        environment
    resources:
        **needs(lambda wildcards: recordings_model_cost(FILE_MB.values(), LARGE_MB)),
    params:
        command=stage_command,
    shell:
        "{params.command:q} 2> {log:q}"


rule recordings_sweep:
    """Accuracy against the length of a recording, the nodes or added noise."""
    input:
        windows=f"{results}/cache/recordings/windows.nc",
        key=key(
            "recordings_sweep",
            "recordings.sweeps:sweep",
            lambda wildcards: dict(over=wildcards.over, values=SWEPT_VALUES[wildcards.over]),
            seed=cfg.seed,
            ignore_gain=SWEEPS.ignore_gain,
        ),
    output:
        f"{results}/recordings/accuracy_{{over}}.nc",
    log:
        f"{results}/logs/recordings_sweep/{{over}}.log",
    benchmark:
        f"{results}/benchmarks/recordings_sweep/{{over}}.tsv"
    conda:
        environment
    resources:
        **needs(
            lambda wildcards: recordings_sweep_cost(
                FILE_MB.values(), len(SWEPT_VALUES[wildcards.over])
            )
        ),
    params:
        command=stage_command,
    shell:
        "{params.command:q} 2> {log:q}"


rule recordings_figures:
    """The confusion matrix and the three sweeps."""
    input:
        validation=f"{results}/recordings/accuracy.nc",
        sweeps=[f"{results}/recordings/accuracy_{over}.nc" for over in SWEPT_VALUES],
        key=key("recordings_figures", "figures.recordings.sweeps:draw_all"),
    output:
        figures(*(f"recordings/{name}" for name in ("confusion", *SWEPT_VALUES))),
    log:
        f"{results}/logs/recordings_figures.log",
    benchmark:
        f"{results}/benchmarks/recordings_figures.tsv"
    localrule: True
    conda:
        environment
    resources:
        **needs(figures_cost),
    params:
        command=stage_command,
    shell:
        "{params.command:q} 2> {log:q}"


rule recordings:
    """The model of your own recordings, and its accuracy."""
    input:
        [f"{results}/recordings/model.nc", *rules.recordings_figures.output] if ENTRIES else [],
