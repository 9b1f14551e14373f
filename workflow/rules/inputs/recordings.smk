# The input functions of recordings.smk.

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
