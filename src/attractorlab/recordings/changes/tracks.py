"""What is followed through a run: each channel's level and dynamics, and how channels relate."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from attractorlab.compiled.threads import thread_map
from attractorlab.recordings.changes.blocks import Blocks, chunks_of
from attractorlab.recordings.changes.conditioning import (
    BASELINE,
    baseline_is_dynamics,
    bridge_gaps,
    normalise,
    row_means,
)
from attractorlab.recordings.changes.dynamics import block_dynamics

LEAST_ROWS = 96  # enough blocks for the two sides of a step
_SCALES = (1, 4, 16)  # samples averaged into a row, so that no sampling rate need suit the nodes
_LEAST_COARSE_ROWS = 250
_ECHO, _GAP_ECHO = 20, 2  # rows left out while the nodes forget a change, and a bridged gap
_BLUR = 2  # blocks that share the rows around a change, or its place's error
# These bound the memory: channels measured at once, and the measures kept if there are very many.
_CHANNELS_AT_ONCE, _MANY_CHANNELS, _MEASURES_OF_MANY = 3, 80, 33
_PARTNERS, _LAG = 8, 4  # channels that each is compared with, by their moves over this many samples


class Track(NamedTuple):
    """Measures that are steady while the signal is, with the most telling first."""

    channel: int
    aspect: str  # "level", "dynamics" or "relation"
    samples: NDArray[np.intp]  # at the centre of each block
    values: NDArray[np.floating]  # (block, measure), in units of their deviation over the run
    scale: int = 0  # of dynamics: the samples in a row
    squares: NDArray[np.float64] | None = None  # of a level: the samples' mean square (block)
    block_rows: float = 0  # of dynamics: the rows from one block to the next

    def blocks(self, first: int, last: int) -> slice:
        """Those between two samples, and out of the reach of a change at either."""
        margins = [first, first + _ECHO * self.scale, last - BASELINE * self.scale, last]
        begin, settled, unaware, end = self.samples.searchsorted(margins).tolist()
        start = max(settled, begin + _BLUR * (begin > 0))
        return slice(start, max(start, min(unaware, end - _BLUR * (end < len(self.samples)))))


def tracks_of(channels: NDArray[Any], wanted: Sequence[int] | None = None) -> list[Track]:
    """Of a signal (channel, time), in which anything that is not finite is a gap."""

    def measure(some: NDArray[np.intp]) -> list[Track]:
        return [
            track._replace(values=track.values[:, :most].astype(np.float32))
            for channel in some.tolist()
            for track in chain(_own(channels[channel], channel), _relation(channels, channel))
        ]

    most = _MEASURES_OF_MANY if len(channels) > _MANY_CHANNELS else None
    shares = np.array_split(wanted or range(len(channels)), _CHANNELS_AT_ONCE)
    return [track for some in thread_map(measure, shares) for track in some]


def _standardised(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-9)


def _own(samples: NDArray[Any], channel: int) -> Iterator[Track]:
    present = np.isfinite(samples)
    signal = samples.astype(np.float64)
    if np.count_nonzero(present) < LEAST_ROWS or not normalise(signal, present):
        return
    blocks = Blocks(present)
    for chunk in chunks_of(len(signal)):
        levels = signal[chunk][present[chunk], None]
        blocks.add(levels, levels**2)
    levels, squares = blocks.means()
    yield Track(channel, "level", blocks.rows, levels, squares=squares[:, 0])

    gapped = not present.all()
    if gapped:
        bridge_gaps(signal, present)
    compact = signal.astype(np.float32)
    del signal
    keeps_baseline = baseline_is_dynamics(compact[present] if gapped else compact)
    for scale in _SCALES:
        rows = len(compact) // scale
        kept = np.ones(rows, bool)
        if gapped:
            missing = present[: rows * scale].reshape(rows, scale).sum(1, np.uint8) <= scale / 2
            kept = ~maximum_filter1d(missing, _GAP_ECHO + 1, origin=_GAP_ECHO // 2)
        kept[:_ECHO] = kept[-BASELINE:] = False
        if np.count_nonzero(kept) >= (LEAST_ROWS if scale == 1 else _LEAST_COARSE_ROWS):
            by_row = compact[: rows * scale].reshape(rows, scale)
            coarse = row_means(by_row, less_baseline=scale > 1 or not keeps_baseline)
            if normalise(coarse, kept):
                centres, values = block_dynamics(coarse, kept)
                middles, values = centres * scale + scale // 2, _standardised(values)
                block_rows = np.count_nonzero(kept) / len(centres)
                yield Track(channel, "dynamics", middles, values, scale, block_rows=block_rows)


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
    for chunk in chunks_of(len(kept)):
        later, earlier = group[:, _LAG:][:, chunk], group[:, :-_LAG][:, chunk]
        moves = np.subtract(later > earlier, later < earlier, dtype=np.int8)
        blocks.add((np.delete(moves, own, axis=0) * moves[own]).T[kept[chunk]])
    yield Track(channel, "relation", blocks.rows + _LAG // 2, _standardised(blocks.means()[0]))
