# Your own recordings, when the config names some.

if cfg.recordings is not None:
    from attractorlab.io.listing import labelled_files

    entries = labelled_files(cfg.recordings.expanduser())
    swept = cfg.recording_sweeps
    excerpts = (swept.windows, max(swept.lengths))
    # A value takes at least two bytes in a file, and a few copies of eight in memory.
    file_mb = {entry.path: entry.path.stat().st_size / 1e6 for entry in entries}
    reading_mb = {path: 400 + min(8 * size, 1500 + size) for path, size in file_mb.items()}

    fingerprint_rule = plan.rule(
        "recording_fingerprint",
        "cache/recordings/files/{part}.nc",
        "recordings.measuring:measure_file",
    )
    measured_files = dict(
        measured=[
            fingerprint_rule.job(
                safe_name(f"{path.name}@{path.parent}"),
                path=UserFile(path),
                reading=swept.reading,
                seed=cfg.seed,
                excerpts=excerpts,
                mem_mb=reading_mb[path],
                seconds=3 + size / 4,
            )
            for path, size in file_mb.items()
        ],
        paths=[UserFile(path) for path in file_mb],
        labels=[entry.label for entry in entries],
        reading=swept.reading,
        seed=cfg.seed,
    )
    labelled = dict(
        files=measured_files,
        mem_mb=max(reading_mb.values()) + 2 * len(entries),
        seconds=4 + 0.05 * len(entries),
    )
    plan.rule("recordings_model", "recordings/model.nc", "recordings.gathering:model").job(
        **labelled
    )
    validation = plan.rule(
        "recordings_accuracy", "recordings/accuracy.nc", "recordings.gathering:accuracy"
    ).job(**labelled)
    figure.job("recordings/confusion", "figures.recordings.confusion:draw", validation=validation)

    windows = plan.rule(
        "recordings_windows", "cache/recordings/windows.nc", "recordings.gathering:windows"
    ).job(**labelled, excerpts=excerpts)
    window_count = max(len(entries), min(400, len(entries) * swept.windows))
    point_rule = plan.rule(
        "recordings_point", "cache/recordings/points/{part}.nc", "recordings.sweeps:score"
    )
    sweep_rule = plan.rule(
        "recordings_sweep", "recordings/accuracy_{part}.nc", "recordings.sweeps:gather"
    )
    for over, values in dict(length=swept.lengths, nodes=swept.nodes, noise=swept.noise).items():
        points = [
            point_rule.job(
                f"{over}-{value}",
                windows=windows,
                seed=cfg.seed,
                **{over: value},
                mem_mb=500 + window_count * (1 + 2e-5 * max(swept.lengths)),
                seconds=4 + 1e-5 * window_count * max(swept.lengths),
            )
            for value in values
        ]
        sweep = sweep_rule.job(over, scores=points, over=over, values=values, windows=windows)
        figure.job(f"recordings/{over}", "figures.recordings.sweeps:draw", sweep=sweep)
