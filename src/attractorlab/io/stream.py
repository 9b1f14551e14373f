"""Samples that are still arriving, as on standard input, read unattended in constant memory.

Once the first rows have settled the columns and the rate, nothing ends the run. A garbled line, a
code for no value, an outage and samples at another rate all become missing samples, with a note.
"""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.io.columns import Choice
from attractorlab.io.rate import PAUSE, RATE_CHANGE, rates_of
from attractorlab.io.recording import (
    Recording,
    described,
    is_missing_code,
    is_nines,
    signals_and_times,
    stacked,
)
from attractorlab.io.settings import NONE, ReadingSettings
from attractorlab.io.table import Table, TooShortError, counted
from attractorlab.io.text.blocks import Block, numbered, parse_text, rows_of
from attractorlab.io.text.layout import HEAD_LINES, Layout, skipped_lines
from attractorlab.io.text.lines import BLOCK_CHARACTERS, Text, encoding_of, lines_of
from attractorlab.io.text.parser import below_header, leave_out_blanks, open_table, typed_table
from attractorlab.io.times import Seconds, Times, are_alike

_ENOUGH = 64  # rows, to tell the columns apart
_ENOUGH_UNEVEN = 1000  # rows, to find the rate of times that are rounded or jitter
_LONGEST_OUTAGE = 2**20  # missing samples; a longer one, or a clock that is set, gives no more
_OUTAGE_PIECE = 2**16  # samples held at once
_WAITS_A_SPAN = 25  # over which the rate is watched, so that one wait moves it by 4% at most
Values = NDArray[np.float64]


def read_stream(
    file: Any, reading: ReadingSettings, name: str = "standard input"
) -> Iterator[Recording]:
    """A text table in pieces, as its lines arrive. ``file`` is ``sys.stdin`` or a binary file."""
    if reading.key not in (None, NONE) or reading.layout not in (None, "columns"):
        raise InputError(f"{name}: needs a column for each channel, so it takes no key or layout")
    arrivals = _arrivals(getattr(file, "buffer", file), name)
    head = _head(arrivals, reading, name)
    later: list[Iterator[str]] = []  # empty while the layout is found, which must not wait
    text, layout = open_table(Text(name, lambda: chain([head], *later)), reading)
    later.append(arrivals)
    blocks = numbered((parse_text(one, layout) for one in below_header(text, layout)), layout)
    first = next(blocks)
    with np.errstate(all="ignore"):
        reader = _Reader(name, first, layout, reading)
    for block in chain([first], blocks):
        if len(block.lines):
            yield from reader.pieces(block)
    if reader.watch and reader.watch.held:
        yield from reader.watch.pieces(reader.form, np.empty(0))


def with_outages(recording: Recording) -> Iterator[Recording]:
    """A file's recording in pieces, with missing samples wherever its times pause."""
    if recording.seconds is None or not recording.rate:
        yield recording
        return
    step = 1 / recording.rate
    wait = _longest_wait(recording.seconds, step)
    yield from _with_gaps(recording, recording.seconds, recording.seconds[0], step, wait)


def _arrivals(file: Any, source: str) -> Iterator[str]:
    """Whatever whole lines have come, without waiting for more."""
    if file is None or file.closed:
        raise InputError(f"{source}: is closed, so it has no samples")
    try:
        start = b""
        while len(start) < 256 and b"\n" not in start and (more := file.read1(BLOCK_CHARACTERS)):
            start += more
        # A serial line may open with any noise.
        encoding = encoding_of(start[: 2**16], is_cut=True) or "utf_8"
        decoder, rest = codecs.getincrementaldecoder(encoding)("replace"), ""
        for data in chain([start], iter(partial(file.read1, BLOCK_CHARACTERS), b"")):
            text = rest + decoder.decode(data)
            # A return at the very end may be half of a line's end.
            end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
            rest = text[end:] if len(text) - end < BLOCK_CHARACTERS else "an endless line"
            if end:
                yield text[:end]
    except OSError as error:
        raise InputError(f"{source}: cannot be read: {error.strerror or error}") from error
    if rest:
        yield rest


def _head(arrivals: Iterator[str], reading: ReadingSettings, source: str) -> str:
    """Lines enough to read as a file is read, or all that there are."""
    head, lines, needed = "", 0, _ENOUGH
    most = 2 * HEAD_LINES + skipped_lines(reading)
    for text in arrivals:
        head += text
        lines += len(lines_of(text))
        if lines >= most or len(head) > BLOCK_CHARACTERS:
            break
        if lines >= needed:
            try:
                table, layout = open_table(Text(source, partial(iter, [head])), reading)
                block = parse_text(next(below_header(table, layout)), layout)
                with np.errstate(all="ignore"):
                    rows = len(block.lines)
                    if rows >= _ENOUGH and _first_rows(source, block, layout, reading)[-1] <= rows:
                        break
            except TooShortError:
                rows = 0
            needed = lines + max(_ENOUGH - rows, rows // 4, 1)
    return head


def _first_rows(
    source: str, block: Block, layout: Layout, reading: ReadingSettings
) -> tuple[Table, Choice, Times | None, int]:
    """What the first rows show, and how many it takes to be sure of the rate."""
    for count in (_ENOUGH, _ENOUGH_UNEVEN):
        table = typed_table(source, rows_of(block, slice(count)), layout, reading.dates, ask=False)
        leave_out_blanks(table, block, layout)
        choice, times = signals_and_times(table, reading)
        if times is None:
            break
        # The rate is that of the longest run of rows without an outage or a reset.
        steps = np.diff(times.seconds)
        is_even = are_alike(steps, 1e-3)
        breaks = np.flatnonzero(
            ~np.isclose(steps, np.median(steps), 1e-3, 0) if is_even else steps < 0
        )
        if 5 * len(breaks) > len(steps):
            raise InputError(f"{source}: its rows must come in the order of their times")
        times = replace(times, seconds=max(np.split(times.seconds, breaks + 1), key=len))
        if is_even or reading.rate or table.rates:
            break
    return table, choice, times, count


class _Reader:
    """Turns each block of rows into pieces like the first, whatever is wrong with it."""

    def __init__(self, source: str, first: Block, layout: Layout, reading: ReadingSettings) -> None:
        table, self.choice, times, _ = _first_rows(source, first, layout, reading)
        self.form, scale = described(table, list(self.choice.signals), self.choice, times, reading)
        self.layout, self.reading, self.count = layout, reading, 0
        opening = stacked([table.columns[name] for name in self.choice.signals.values()], reading)
        self.ranges = _ranges(
            np.where(is_nines(opening), np.nan, opening)
        )  # of each channel so far
        self.watch: _Watch | None = None
        # Times with no unit give no rate, but still show an outage.
        hertz = self.form.rate
        rates = [hertz] if hertz else rates_of(times.seconds)[0] if times else []
        if times and rates and 1e-19 < rates[-1] < 1e19 and (scale or not hertz):
            self.convert, self.scale, step = times.convert, scale or 1, 1 / rates[-1]
            self.watch = _Watch(self.form, step, _longest_wait(times.seconds * self.scale, step))
            # Times are read as differences from an earlier row, so that a clock goes past midnight.
            seconds = times.convert(table.columns)
            known = int(np.isfinite(seconds).argmax())
            self.anchor = rows_of(first, slice(known, known + 1))
            self.anchor_time = seconds[known] * self.scale + times.origin

    def pieces(self, block: Block) -> Iterator[Recording]:
        with np.errstate(all="ignore"):
            seconds = self._seconds(block) if self.watch else None
        positions = {name: at for at, name in self.layout.names.items()}
        columns = [block.columns[positions[name]] for name in self.choice.signals.values()]
        values = stacked(columns, self.reading)
        piece = replace(self.form, values=values)
        if block.faults:
            values[:, np.isin(block.lines, list(block.faults))] = np.nan
            garbled = counted(len(block.faults), "garbled line")
            note = f"{piece.source}, line {min(block.faults)}: {garbled}, taken as missing"
            piece = replace(piece, notes=(note,))
        if NONE not in self.reading.missing_words and (codes := self._take_out_codes(values)):
            note = f"{piece.source}: the outlier {codes[0]:.7g} is taken as missing. If it is a "
            piece = replace(piece, notes=(*piece.notes, f"{note}value, set missing to none"))
        if self.watch and seconds is not None:
            yield from self.watch.pieces(piece, seconds)
        else:
            samples = self.count + np.arange(values.shape[1])
            yield replace(piece, seconds=samples / piece.rate if piece.rate else None)
        self.count += values.shape[1]

    def _take_out_codes(self, values: Values) -> list[float]:
        """Make a gap of each code for no value, judged by the samples that came before it."""
        codes = []
        for row, ends in zip(values, self.ranges, strict=True):
            nines = is_nines(row)
            others = np.r_[ends, np.where(nines, np.nan, row)]
            if nines.any():
                low, high = np.fmin.accumulate(others)[2:], np.fmax.accumulate(others)[2:]
                is_code = is_missing_code(row, low, high)
                codes += row[is_code].tolist()
                row[is_code] = np.nan
            ends[:] = _ranges(others)
        return codes

    def _seconds(self, block: Block) -> Seconds:
        """Each row's time; NaN where the row is garbled."""
        columns = {at: np.r_[self.anchor.columns[at], c] for at, c in block.columns.items()}
        joined = replace(block, columns=columns, lines=np.r_[block.lines[0], block.lines])
        table = typed_table(self.form.source, joined, self.layout, self.reading.dates, ask=False)
        since = self.convert(table.columns)
        seconds = self.anchor_time + self.scale * (since[1:] - since[0])
        seconds[np.isin(block.lines, list(block.faults)) | ~(np.abs(seconds) < 1e19)] = np.nan
        # A row far from the one before may be garbled, and as an anchor would cost precision.
        in_line = np.flatnonzero(np.abs(np.diff(seconds, prepend=self.anchor_time)) < 1e6)
        if len(in_line):
            self.anchor = rows_of(block, slice(in_line[-1], in_line[-1] + 1))
            self.anchor_time = seconds[in_line[-1]]
        return seconds


def _ranges(values: Values) -> Values:
    return np.stack([np.fmin.reduce(values, axis=-1), np.fmax.reduce(values, axis=-1)], axis=-1)


def _longest_wait(seconds: Seconds, step: float) -> float:
    """The longest time between two rows that is no outage."""
    steps = np.diff(seconds[: 10 * _ENOUGH_UNEVEN])
    between_packets = steps[steps > step]
    if np.median(steps) < step / 2 and len(between_packets):
        return PAUSE * float(np.median(between_packets))
    return PAUSE * max(step, float(np.quantile(steps, 0.9)))


class _Watch:
    """Follows a stream's clock. What it finds does not depend on how the rows are divided."""

    def __init__(self, form: Recording, step: float, wait: float) -> None:
        self.source, self.step, self.wait = form.source, step, wait
        self.unit = " s" if form.rate else ""
        self.held: tuple[Values, Seconds] | None = None  # a last row that the next must explain
        self.stamp = self.now = np.nan  # the last row's time, by its clock and as it was passed on
        self.recent = np.full(round(min(_WAITS_A_SPAN * wait / step, 10**5)), step)  # of the steps
        self.is_off_rate = False

    def pieces(self, piece: Recording, stamps: Seconds) -> Iterator[Recording]:
        """An empty piece ends the stream."""
        values, notes, is_last = piece.values, list(piece.notes), not len(stamps)
        if self.held:
            values, stamps = np.c_[self.held[0], values], np.r_[self.held[1], stamps]
        if np.isnan(self.stamp):
            known = int(np.isfinite(stamps).argmax())
            self.stamp = self.now = stamps[known] - (known + 1) * self.step
        # One time out of line between two that agree is garbled.
        stamps = self._filled(np.r_[self.stamp, stamps])
        jumps = np.abs(np.diff(stamps)) > self.wait
        is_spike = jumps[:-1] & jumps[1:] & (np.abs(stamps[2:] - stamps[:-2]) <= 2 * self.wait)
        if len(spikes := np.flatnonzero(is_spike)):
            values[:, spikes] = np.nan
            stamps[spikes + 1] = (stamps[spikes] + stamps[spikes + 2]) / 2
            notes.append(f"{self.source}: {counted(len(spikes), 'garbled time')}, taken as missing")
        self.held = None
        if abs(stamps[-1] - stamps[-2]) > self.wait and not is_last:
            self.held = values[:, -1:], stamps[-1:]
            values, stamps = values[:, :-1], stamps[:-1]
        if len(stamps) == 1:
            return
        steps = np.diff(stamps)
        seconds = stamps[1:] + (self.now - self.stamp)
        for row in np.flatnonzero(steps < -self.wait):
            notes.append(
                f"{self.source}: its clock went back by {-steps[row]:.6g}{self.unit}; times are "
                "carried on from before"
            )
            seconds[row:] += self.step - steps[row]
            steps[row] = self.step
        is_off_rate = self._off_rate(steps, notes)
        values[:, is_off_rate] = np.nan
        piece = replace(piece, values=values, notes=tuple(notes))
        waits = np.where(is_off_rate, np.inf, self.wait)  # slow rows are no outages
        before, self.stamp, self.now = self.now, stamps[-1], seconds[-1]
        yield from _with_gaps(piece, seconds, before, self.step, waits)

    def _filled(self, stamps: Seconds) -> Seconds:
        """A row with no time comes a step after the one before."""
        rows = np.arange(len(stamps))
        last_known = np.maximum.accumulate(np.where(np.isnan(stamps), 0, rows))
        return stamps[last_known] + (rows - last_known) * self.step

    def _off_rate(self, steps: Seconds, notes: list[str]) -> NDArray[np.bool_]:
        """The rows at which the moving mean of the steps is far from the first rate's."""
        span = len(self.recent)
        history = np.r_[self.recent, np.minimum(steps, self.wait)]
        sums = np.cumsum(history)
        ratios = (sums[span:] - sums[:-span]) / (span * self.step)
        is_off = (ratios > RATE_CHANGE) | (ratios < 1 / RATE_CHANGE)
        for row in np.flatnonzero(np.diff(np.r_[self.is_off_rate, is_off]))[:4]:
            change = "has fallen" if ratios[row] > 1 else "has risen"
            change += ", and samples are taken as missing until it is back"
            notes.append(f"{self.source}: its rate {change if is_off[row] else 'is back'}")
        self.recent, self.is_off_rate = history[-span:], is_off[-1]
        return is_off


def _with_gaps(
    piece: Recording, seconds: Seconds, before: float, step: float, wait: float | Seconds
) -> Iterator[Recording]:
    """The piece, cut where its times jump by over ``wait``, with missing samples in between."""

    def part(values: Values, seconds: Seconds, notes: tuple[str, ...]) -> Recording:
        return replace(piece, values=values, seconds=seconds if piece.rate else None, notes=notes)

    steps, start, notes = np.diff(seconds, prepend=before), 0, piece.notes
    for row in np.flatnonzero(steps > wait).tolist():
        if row > start:
            yield part(piece.values[:, start:row], seconds[start:row], notes)
            notes = ()
        lacking = max(1, round(min(steps[row] / step, 1e18)) - 1)
        lasting = f"{steps[row]:.6g} s" if piece.rate else "a while"
        notes += (f"{piece.source}: no rows for {lasting}, so {lacking:,} samples are missing",)
        count = min(lacking, _LONGEST_OUTAGE)
        for first in range(0, count, _OUTAGE_PIECE):
            samples = np.arange(first, min(first + _OUTAGE_PIECE, count))
            times = seconds[row] - steps[row] * (count - samples) / (count + 1)
            absent = np.full((len(piece.channels), len(samples)), np.nan)
            yield replace(part(absent, times, notes), is_outage=True)
            notes = ()
        start = row
    yield part(piece.values[:, start:], seconds[start:], notes)
