"""National Instruments' TDMS files, with their scaling applied."""

from collections import Counter
from pathlib import Path

from nptdms import TdmsFile

from attractorlab.io.contents import Contents, parsing
from attractorlab.io.formats.variables import Variable, pick_signals, variables_in
from attractorlab.io.settings import ReadingSettings


def read(path: Path, reading: ReadingSettings) -> Contents:
    with parsing(path, "TDMS"), TdmsFile.open(path) as file:
        channels = [(group, channel) for group in file.groups() for channel in group.channels()]
        counts = Counter(channel.name for _, channel in channels)
        found = list(variables_in("", dict(file.properties)))
        for group, channel in channels:
            name = channel.name if counts[channel.name] == 1 else f"{group.name}.{channel.name}"
            facts = channel.properties
            if len(channel) == 0:
                continue
            unit, is_words = str(facts.get("unit_string", "")), channel.dtype.kind == "O"
            found.append(
                Variable(name, (len(channel),), channel.read_data, unit, is_words=is_words)
            )
            found += variables_in(name, dict(group.properties))
            # LabVIEW writes an increment of 1 and no start for an array that was never timed.
            step, start = facts.get("wf_increment"), str(facts.get("wf_start_time", ""))
            if step and not (step == 1 and start.startswith("1904")):
                step_unit = str(facts.get("wf_xunit_string", ""))
                found += (v._replace(unit=step_unit) for v in variables_in(f"{name}.dt", step))
        contents = pick_signals(path, found, reading)
    contents.rates = [
        rate._replace(source="wf_increment") if rate.source.endswith(".dt") else rate
        for rate in contents.rates
    ]
    return contents
