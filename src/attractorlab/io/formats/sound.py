"""Recordings in sound files."""

import io
from pathlib import Path
from typing import BinaryIO

import soundfile

from attractorlab.checks.channels import unnamed
from attractorlab.checks.errors import InputError
from attractorlab.io.contents import Contents, refuse_too_large, refuse_too_many
from attractorlab.io.settings import ReadingSettings
from attractorlab.io.units import StatedRate

_BITS = {"PCM_S8": 8, "PCM_U8": 8, "PCM_24": 24, "PCM_32": 32, "FLOAT": 1, "DOUBLE": 1}


def read(path: Path, reading: ReadingSettings) -> Contents:
    """The values as stored: counts about zero, or floats."""
    try:
        with path.open("rb") as file, soundfile.SoundFile(_finished(path, file)) as sound:
            refuse_too_many(path, sound.frames * sound.channels)
            full_scale = 2.0 ** (_BITS.get(sound.subtype, 16) - 1)
            values, rate = sound.read(sound.frames, always_2d=True), sound.samplerate
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: is not a sound file: {error.error_string}") from error
    values *= full_scale
    columns = {unnamed(number): column for number, column in enumerate(values.T, 1)}
    rates = [StatedRate(float(rate), "the header")]
    return Contents(columns, rates, only_signals=True, full_scale=full_scale)


def _finished(path: Path, file: BinaryIO) -> BinaryIO:
    """A recorder that loses power leaves a WAV whose header says that it has no samples."""
    start, size = file.read(4096), path.stat().st_size
    file.seek(0)
    at = start.find(b"data\0\0\0\0")
    ends_there = int.from_bytes(start[4:8], "little") <= at
    if not (start.startswith(b"RIFF") and at > 0 and ends_there):
        return file
    refuse_too_large(path, size)
    whole = io.BytesIO(file.read())
    for place in (4, at + 4):
        whole.getbuffer()[place : place + 4] = (size - place - 4).to_bytes(4, "little")
    return whole
