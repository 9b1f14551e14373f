"""Parquet and Feather tables."""

from pathlib import Path

from attractorlab.io.contents import Contents, needs_extra, parsing, refuse_too_many
from attractorlab.io.formats.variables import pick_signals, variables_in
from attractorlab.io.settings import ReadingSettings


def read(path: Path, reading: ReadingSettings) -> Contents:
    try:
        from pyarrow import dataset
    except ImportError as error:
        raise needs_extra(path, "Parquet or Feather", "parquet") from error
    kind = "feather" if path.suffix.lower() == ".feather" else "parquet"
    with parsing(path, kind.capitalize()):
        stored = dataset.dataset(path.absolute(), format=kind)
        refuse_too_many(path, stored.count_rows() * len(stored.schema))
        table = stored.to_table().to_pandas(date_as_object=False)
        settings = {
            key.decode(errors="replace"): value[:100].decode(errors="replace")
            for key, value in (stored.schema.metadata or {}).items()
        }
        found = [*variables_in("", table), *variables_in("", settings | table.attrs)]
        return pick_signals(path, found, reading)
