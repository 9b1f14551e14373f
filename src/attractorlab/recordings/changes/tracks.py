"""What is followed through a run: each channel's level and dynamics, and how channels relate."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from attractorlab.compiled.threads import thread_map
from attractorlab.fingerprints.bridge import bridge
from attractorlab.recordings.changes.blocks import Blocks
from attractorlab.reservoir.model import Reservoir
from attractorlab.statistics.randomness import stream

LEAST_ROWS = 96  # enough blocks for the two sides of a step
NODES = 40
_SCALES = (1, 4, 16)  # samples averaged into a row, so that no sampling rate need suit the nodes
_LEAST_COARSE_ROWS = 250
# The mean of the rows this near is taken off, since nonlinear nodes would turn a wandering baseline
# into steps. The level has a track of its own.
_BASELINE = 8
_DITHER = 1e-4  # deviations; in a signal with no noise, rounding would pass for dynamics
_CLIP = 6.0  # deviations; keeps cubic nodes stable, and a spike from outweighing a stretch
_RIDGE = 1e-9  # directions of the state with less variance hold only rounding
_LEAD_IN = 32  # rows driven before a chunk, so that it joins the one before
_ECHO, _GAP_ECHO = 20, 2  # rows left out while the nodes forget a change, and a bridged gap
_BLUR = 2  # blocks that share the rows around a change, or its place's error
_CHUNK, _CHUNKS_FITTED = 2**13, 16  # rows held at once; chunks that the readout is fitted to
_SCALE_SAMPLES, _BRIDGED_AT_ONCE = 2**17, 2**16
_PARTNERS, _LAG = 8, 4  # channels that each is compared with, by their moves over this many samples


class Track(NamedTuple):
    """Measures that are steady while the signal is, with the most telling first."""

    channel: int
    aspect: str  # "level", "dynamics" or "relation"
    samples: NDArray[np.intp]  # at the centre of each block
    values: NDArray[np.float64]  # (block, measure), in units of their deviation over the run
    scale: int = 0  # of dynamics: the samples in a row
    squares: NDArray[np.float64] | None = None  # of a level: the samples' mean square (block)

    def blocks(self, first: int, last: int) -> slice:
        """Those between two samples, and out of the reach of a change at either."""
        margins = [first, first + _ECHO * self.scale, last - _BASELINE * self.scale, last]
        begin, settled, unaware, end = self.samples.searchsorted(margins).tolist()
        start = max(settled, begin + _BLUR * (begin > 0))
        return slice(start, max(start, min(unaware, end - _BLUR * (end < len(self.samples)))))


def tracks_of(channels: NDArray[Any], wanted: Sequence[int] | None = None) -> list[Track]:
    """Of a signal (channel, time), in which anything that is not finite is a gap."""

    def measure(channel: int) -> list[Track]:
        return [*_own(channels[channel], channel), *_relation(channels, channel)]

    return [track for some in thread_map(measure, wanted or range(len(channels))) for track in some]


def _standardised(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return (values - values.mean(axis=0)) / (values.std(axis=0) + _RIDGE)


def _chunks(length: int, size: int = _CHUNK) -> list[slice]:
    return [slice(start, start + size) for start in range(0, length, size)]


def _own(samples: NDArray[Any], channel: int) -> Iterator[Track]:
    present = np.isfinite(samples)
    signal = samples.astype(np.float64)
    if np.count_nonzero(present) < LEAST_ROWS or not _normalise(signal, present):
        return
    blocks = Blocks(present)
    for chunk in _chunks(len(signal)):
        levels = signal[chunk][present[chunk], None]
        blocks.add(levels, levels**2)
    levels, squares = blocks.means()
    yield Track(channel, "level", blocks.rows, levels, squares=squares[:, 0])

    gapped = not present.all()
    if gapped:
        _bridge_gaps(signal, present)
    for scale in _SCALES:
        rows = len(signal) // scale
        kept = np.ones(rows, bool)
        if gapped:
            missing = present[: rows * scale].reshape(rows, scale).sum(1, np.uint8) <= scale / 2
            kept = ~maximum_filter1d(missing, _GAP_ECHO + 1, origin=_GAP_ECHO // 2)
        kept[:_ECHO] = kept[-_BASELINE:] = False
        if np.count_nonzero(kept) >= (LEAST_ROWS if scale == 1 else _LEAST_COARSE_ROWS):
            coarse = signal[: rows * scale].reshape(rows, scale).mean(axis=1)
            coarse -= uniform_filter1d(coarse, 2 * _BASELINE + 1)
            coarse += stream(0, "dither").uniform(-_DITHER, _DITHER, rows)
            if _normalise(coarse, kept):
                centres, values = _dynamics(coarse, kept)
                yield Track(
                    channel, "dynamics", centres * scale + scale // 2, _standardised(values), scale
                )


def _normalise(signal: NDArray[np.float64], kept: NDArray[np.bool_]) -> bool:
    """To mean 0 and deviation 1 in place, with its wildest values pulled in. False if constant."""
    some = signal[kept]
    low, high = some.min(), some.max()
    if len(some) > _SCALE_SAMPLES:
        some = some[stream(0, "scale").integers(len(some), size=_SCALE_SAMPLES)]
    usual = np.quantile(some, [0.02, 0.98])
    if span := usual[1] - usual[0]:
        low, high = max(low, usual[0] - span), min(high, usual[1] + span)
    if low == high:
        return False
    # First to the range 0 to 1, so that squares neither overflow nor vanish.
    for values in (some, signal):
        values.clip(low, high, out=values)
        values -= low
        values /= high - low
    signal -= some.mean()
    signal /= max(some.std(), 1 / (2 * _CLIP) * (not span))
    signal.clip(-_CLIP, _CLIP, out=signal)
    return True


def _bridge_gaps(signal: NDArray[np.float64], present: NDArray[np.bool_]) -> None:
    count = -(-len(signal) // _BRIDGED_AT_ONCE)
    for part, known in zip(*(np.array_split(x, count) for x in (signal, present)), strict=True):
        gaps = np.flatnonzero(~known)
        if not known.any():
            part[:] = 0
        elif len(gaps):
            part[gaps] = np.interp(gaps, np.flatnonzero(known), part[known])
            bridge(part, gaps)


@cache
def _reservoir() -> Reservoir:
    return Reservoir.random(NODES, time_constant=2.0)


def _rows(
    signal: NDArray[np.float64], kept: NDArray[np.bool_], chunk: slice
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """For each kept row of the chunk: the states before it, its sample, and its slope."""
    around = np.abs(np.arange(chunk.start - _LEAD_IN, min(chunk.stop, len(signal)) + 1))
    samples = signal.take(around, mode="clip")
    rows = slice(None) if kept[chunk].all() else kept[chunk]
    states = _reservoir().run(samples[:-2])[_LEAD_IN - 1 :]
    slopes = samples[_LEAD_IN + 1 :] - samples[_LEAD_IN - 1 : -2]
    return states[rows], samples[_LEAD_IN:-1][rows], slopes[rows]


def _dynamics(
    signal: NDArray[np.float64], kept: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The blocks' rows, and their measures under one readout that predicts the next sample.

    First come the sizes of its error, the slope and the signal. Then, for each whitened node: how
    the block would move the readout, and the state's mean and size.
    """
    chunks = [chunk for chunk in _chunks(len(signal)) if kept[chunk].any()]
    every = -(-len(chunks) // _CHUNKS_FITTED)
    fitted = {chunk.start: _rows(signal, kept, chunk) for chunk in chunks[::every]}
    count = sum(len(rows[1]) for rows in fitted.values())
    centre = sum(rows[0].sum(axis=0) for rows in fitted.values()) / count
    offset = sum(rows[1].sum() for rows in fitted.values()) / count
    gram = np.zeros((NODES + 1, NODES + 1))
    for states, samples, _ in fitted.values():
        columns = np.column_stack([states - centre, samples - offset])
        gram += columns.T @ columns / count
    factor = np.linalg.cholesky(gram + _RIDGE * np.eye(NODES + 1))
    whitening = solve_triangular(factor[:-1, :-1], np.eye(NODES), lower=True).T
    readout, deviation = factor[-1, :-1], factor[-1, -1]

    blocks = Blocks(kept)
    for chunk in chunks:
        states, samples, slopes = fitted.pop(chunk.start, None) or _rows(signal, kept, chunk)
        white = (states - centre) @ whitening
        errors = ((samples - offset - white @ readout) / deviation).clip(-_CLIP, _CLIP)
        sizes = np.abs(np.column_stack([errors, slopes, samples]))
        blocks.add(sizes, white * errors[:, None], white, np.abs(white))
    sizes, *by_node = blocks.means()
    return blocks.rows, np.hstack([sizes, np.stack(by_node, axis=2).reshape(len(sizes), -1)])


def _relation(channels: NDArray[Any], channel: int) -> Iterator[Track]:
    """How often the channel moves the same way as each of its neighbours, whatever their gains."""
    first = max(0, min(channel - _PARTNERS // 2, len(channels) - _PARTNERS - 1))
    group, own = channels[first : first + _PARTNERS + 1], channel - first
    if len(group) == 1:
        return
    present = np.logical_and.reduce([np.isfinite(other) for other in group])
    kept = present[_LAG:] & present[:-_LAG]
    if np.count_nonzero(kept) < LEAST_ROWS:
        return
    blocks = Blocks(kept)
    for chunk in _chunks(len(kept)):
        later, earlier = group[:, _LAG:][:, chunk], group[:, :-_LAG][:, chunk]
        moves = np.subtract(later > earlier, later < earlier, dtype=np.int8)
        blocks.add((np.delete(moves, own, axis=0) * moves[own]).T[kept[chunk]])
    yield Track(channel, "relation", blocks.rows + _LAG // 2, _standardised(blocks.means()[0]))
