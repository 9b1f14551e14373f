import argparse
import csv
import io
import sys

import numpy as np
import pytest

from attractorlab.cli import options, output
from attractorlab.cli.main import main
from attractorlab.io.settings import ReadingSettings


def test_the_commands_have_every_option_for_reading():
    options.add_reading(parser := argparse.ArgumentParser())
    assert vars(parser.parse_args([])).keys() == ReadingSettings.model_fields.keys()
    words = "--channels 2 --channels x* --rate 1e3 --time-unit ms --skip 2 --missing -999"
    assert options.reading_of(parser.parse_args(words.split())) == ReadingSettings(
        channels=[2, "x*"], rate=1000, time_unit="ms", skip=2, missing=-999
    )


def test_inspect_says_what_it_took_and_what_was_overruled(tmp_path, capsys):
    values = np.column_stack([np.arange(50) / 10, np.sin(np.arange(50)).round(2)])
    np.savetxt(path := tmp_path / "r.csv", values, "%g", ",", header="time (s),x")
    assert main(["inspect", str(path), "--rate", "25", "--no-plot"]) == 0
    printed = capsys.readouterr()
    assert printed.out.splitlines()[1] == "x,50,0,25,0,0.84,0.91"
    assert "Read x at 25 Hz as given, though 'time (s)' gives 10 Hz" in printed.err


@pytest.mark.parametrize("is_terminal", [False, True])
def test_what_cannot_be_encoded_is_spelt_out(monkeypatch, is_terminal):
    class Narrow(io.TextIOWrapper):
        def isatty(self):
            return is_terminal

    monkeypatch.setattr(sys, "stdout", stream := Narrow(io.BytesIO(), "latin-1"))
    output.print_table(["label"], [["é正\udcff\x1b"]])
    stream.seek(0)
    assert r"é\u6b63\udcff\x1b" in stream.read()


def test_text_is_no_formula_but_numbers_stay_numbers(capsys):
    output.csv_rows([["=1+1", -1e-9, "-1", None]])
    assert next(csv.reader([capsys.readouterr().out])) == ["'=1+1", "-1e-09", "-1", ""]
