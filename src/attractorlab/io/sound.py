"""Recordings in sound files."""

from pathlib import Path

import soundfile

from attractorlab.checks.errors import InputError
from attractorlab.io.contents import Contents, refuse_too_many, unnamed
from attractorlab.io.settings import ReadingSettings

_BITS = {"PCM_S8": 8, "PCM_U8": 8, "PCM_24": 24, "PCM_32": 32, "FLOAT": 1, "DOUBLE": 1}


def read_sound(path: Path, reading: ReadingSettings) -> Contents:
    """The values as stored: counts about zero, or floats."""
    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            refuse_too_many(path, sound.frames * sound.channels)
            full_scale = 2.0 ** (_BITS.get(sound.subtype, 16) - 1)
            values, rate = sound.read(always_2d=True), sound.samplerate
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: is not a sound file: {error.error_string}") from error
    values *= full_scale
    columns = {unnamed(number): column for number, column in enumerate(values.T, 1)}
    return Contents(columns, float(rate), full_scale=full_scale)
