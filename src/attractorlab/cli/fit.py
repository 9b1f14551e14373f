"""``attractorlab fit``: learn labelled recordings."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attractorlab.checks.errors import InputError
from attractorlab.cli import options

if TYPE_CHECKING:
    import xarray as xr

    from attractorlab.cli.output import Cell


def add_parser(subparsers: Any) -> None:
    about = (
        "Learn labelled recordings and save a model. Prints the accuracy, cross-validated by "
        "recording, and draws the confusion matrix."
    )
    parser = options.add_command(subparsers, "fit", about, "recordings -o model.nc")
    parser.add_argument(
        "data",
        metavar="DATA",
        type=Path,
        help="a folder with a subfolder for each label, a label sheet, or a UCR .tsv or .ts file",
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("model.nc"), help="the model (default: model.nc)"
    )
    parser.add_argument("--seed", type=int, default=0, help="draws the reservoir (default: 0)")
    options.add_plot(parser, "MODEL-confusion.png")
    options.add_reading(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from attractorlab.caching import store
    from attractorlab.checks.arrays import whole_number
    from attractorlab.cli import output
    from attractorlab.figures.recordings import confusion
    from attractorlab.recordings.labelled import read_labelled
    from attractorlab.recordings.measuring import in_common_form, measure
    from attractorlab.recordings.training import Model, validate

    target, seed = arguments.output, whole_number(arguments.seed, "--seed", 0)
    data = read_labelled(arguments.data, options.reading_of(arguments))
    options.refuse_overwriting(target, data.files)
    _refuse_unless_model(target)
    beside = target.with_name(f"{target.stem}-confusion.png")
    plot = options.plot_path(arguments, beside, data.files)
    if data.skipped:
        some = ", ".join(map(str, data.skipped[:5])) + ", …" * (len(data.skipped) > 5)
        output.note(f"Passed over {len(data.skipped)} that are not labelled recordings: {some}")
    done = output.attempt_each(lambda source: measure(source, seed), data.sources, "Fingerprinting")
    if failed := len(data.sources) - len(done):
        raise InputError(f"{failed} of {len(data.sources)} recordings failed, so no model is saved")
    with output.working("Fitting"):
        measured, standard = in_common_form([one for _, one in done], data.sources, seed)
        store.save(Model.fit(measured, data.labels, standard, seed).to_dataset(), target)
        validation = validate(measured, data.labels, seed)
    for one in measured:
        output.note_gaps(one.attrs["source"], one.attrs["missing"])
    output.print_table(["label", "recordings", "tested", "right", "accuracy"], _rows(validation))
    output.note(confusion.summary(validation))
    rate = f", at {standard.rate:g} Hz" if standard.rate else ""
    output.note(f"Saved {target}, which takes {', '.join(standard.channels)}{rate}")
    if plot:
        output.save_plot(confusion.draw(validation), plot)


def _refuse_unless_model(target: Path) -> None:
    """An earlier model may be replaced. Anything else of that name may be the user's data."""
    import xarray as xr

    if not target.exists() or target.stat().st_size == 0:
        return
    try:
        with xr.open_dataset(target, engine="netcdf4") as there:
            is_model = "format_version" in there.attrs and "classes" in there
    except (OSError, ValueError):
        is_model = False
    if not is_model:
        raise InputError(
            f"{target}: is there already and is not a model, so it is not written over"
        )


def _rows(validation: "xr.Dataset") -> "list[list[Cell]]":
    counts, labels = validation["confusion"].values, validation["label"].values
    rows = [
        (str(name), int((labels == name).sum()), int(counts[at].sum()), int(counts[at, at]))
        for at, name in enumerate(validation["true"].values)
    ]
    rows.append(("(all)", len(labels), int(counts.sum()), int(counts.trace())))
    return [[*row, round(row[3] / row[2], 3) if row[2] else None] for row in rows]
