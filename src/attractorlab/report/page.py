"""Filling the report's templates from finished results."""

import math
import os
import platform
import re
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
import xarray as xr
import yaml
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from attractorlab.caching.store import library_versions
from attractorlab.report import timings
from attractorlab.report.figures import embedded_figures
from attractorlab.report.verdicts import paper_story


class Section(NamedTuple):
    folder: str
    link: str
    title: str
    about: str


_SECTIONS = [
    Section(
        "experiments",
        "Experiments",
        "Your experiments",
        "One figure for each entry under experiments in the config. Every point, with its "
        "interval, is in experiments/NAME.nc.",
    ),
    Section(
        "recordings",
        "Recordings",
        "Your recordings",
        "How well fingerprints tell your labels apart, on data that was held out. The fitted "
        "model is recordings/model.nc.",
    ),
    Section("targets", "Targets", "Your targets", "Li & Nara's networks chase your own routes."),
    Section("extended", "Studies", "Past the papers", "Questions that the papers do not ask."),
]
_DEPARTURES = "(?i)assumptions|departures|favour the paper"


def _symbols(text: str) -> Markup:
    """The text, escaped, with the papers' subscripts set as such."""
    return Markup(re.sub(r"\b([PEτ])_(E|T|add)\b", r"\1<sub>\2</sub>", str(escape(text))))


def _number(value: float) -> str:
    if math.isnan(value):
        return "not measured"
    text = np.format_float_positional(value + 0.0, precision=3, fractional=False, trim="-")
    return text.replace("-", "−").replace("inf", "∞")


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def _departures(page: Path) -> Markup:
    """Those sections of a method's page in the manual, where they are written once."""
    sections = (part.split("\n", 1) for part in page.read_text(encoding="utf-8").split("\n## "))
    section = "\n".join(text for title, text in sections if re.search(_DEPARTURES, title))
    without_links = re.sub(r"!?\[([^]]+)\]\([^)]+\)", r"\1", section)
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    return _symbols(Markup(markdown.render(without_links)))


def _grid(success: xr.Dataset) -> dict[str, Any]:
    dimensions = ("trajectory", "connectivity", "step_length")
    grid = {name: success[name].values.tolist() for name in dimensions}
    for end in ("", "_low", "_high"):
        rates = success[f"success_rate{end}"].transpose(*dimensions)
        thousandths = (1000 * rates).round().fillna(0).values.astype(int).astype(object)
        thousandths[np.isnan(rates.values)] = None
        grid[f"rate{end}"] = thousandths.tolist()
    return grid


def render(
    papers: list[xr.Dataset],
    variants: list[xr.Dataset],
    figure_files: list[Path],
    success: xr.Dataset,
    templates: list[Path],
    method_pages: list[Path],
    config: dict[str, Any],
    published: list[str],
    rule_words: dict[str, str],
) -> str:
    """One page that needs no other file. ``variants`` holds the robustness study, if it is on."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(templates[0].parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"number": _number, "symbols": _symbols, "duration": _duration}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    figures, cited_by = embedded_figures(figure_files), defaultdict(list)
    stories = [paper_story(paper, next(iter(variants), None)) for paper in papers]
    for story, page in zip(stories, method_pages, strict=True):
        story["departures"] = _departures(page)
        story["figures"] = [each for each in figures.values() if each.folder == story["folder"]]
        for claim in story["claims"]:
            for name in claim["evidence"]:
                cited_by[name].append(claim)
    jobs = timings.job_timings(Path(config["results"]), published)
    return environment.get_template("page.html").render(
        note=config["note"],
        papers=stories,
        figures=figures,
        cited_by=cited_by,
        sections=[s for s in _SECTIONS if any(f.folder == s.folder for f in figures.values())],
        grid=_grid(success),
        wall_seconds=timings.wall_seconds(jobs),
        stages=timings.stage_timings(jobs, rule_words),
        machine=f"{platform.system()} on {platform.machine()}, with {os.cpu_count()} cores",
        versions=f"Python {platform.python_version()}, Snakemake {version('snakemake')}, "
        + library_versions(),
        config=yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True),
    )
