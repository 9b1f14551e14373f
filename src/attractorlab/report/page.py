"""The report: one page with the verdicts, the figures, and what the run took."""

import base64
import math
import os
import platform
import re
import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd
import xarray as xr
import yaml
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from attractorlab.caching.results_folder import ResultsFolder
from attractorlab.caching.store import versions_in_words
from attractorlab.report.claims import paper_story
from attractorlab.report.record import departures
from attractorlab.report.reference import agreement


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


_DOTS_AN_INCH = 200


class EmbeddedFigure(NamedTuple):
    folder: str
    name: str  # as the claims cite it: folder/stem
    anchor: str
    number: int | None  # in the paper, if it is one of the paper's
    title: str
    paragraphs: list[str]
    files: dict[str, str]  # by suffix, in base64
    width: int
    height: int

    @property
    def inches(self) -> float:
        return self.width / _DOTS_AN_INCH

    @property
    def short(self) -> str:
        return f"Fig. {self.number}" if self.number else self.title


def _embedded(folder: str, stem: str, files: dict[str, Path]) -> EmbeddedFigure:
    title, *paragraphs = files.pop("txt").read_text(encoding="utf-8").splitlines()
    number = re.fullmatch(r"fig(\d+)", stem) if folder in ("carroll", "li_nara") else None
    contents = {suffix: path.read_bytes() for suffix, path in files.items()}
    return EmbeddedFigure(
        folder,
        f"{folder}/{stem}",
        f"{folder}-{stem}",
        int(number[1]) if number else None,
        title,
        paragraphs,
        {suffix: base64.b64encode(content).decode() for suffix, content in contents.items()},
        *struct.unpack(">II", contents["png"][16:24]),
    )


def embedded_figures(paths: Iterable[Path]) -> dict[str, EmbeddedFigure]:
    """By name and in its order, from each figure's picture, PDF, caption and numbers."""
    files: dict[tuple[str, str], dict[str, Path]] = defaultdict(dict)
    for path in paths:
        files[path.parent.name, path.stem][path.suffix[1:]] = path
    figures = (_embedded(*name, files[name]) for name in sorted(files))
    return {figure.name: figure for figure in figures}


def job_timings(results: Path, files: Iterable[str]) -> pd.DataFrame:
    """The jobs that led to these files, and have a benchmark file. Memory may be missing."""
    rows = []
    for job, receipt in ResultsFolder(results).jobs_behind(files).items():
        path = results / f"benchmarks/{job}.tsv"
        if path.exists() and path.stat().st_size:
            measured = pd.read_csv(path, sep="\t", na_values="-")
            seconds, peak = measured.s.max(), measured.max_rss.max()
            rows.append((job, receipt.rule, seconds, peak, receipt.finished))
    return pd.DataFrame(rows, columns=["job", "rule", "seconds", "peak_mb", "finished"])


def wall_seconds(jobs: pd.DataFrame) -> float:
    """The time during which any job ran."""
    jobs = jobs.assign(began=jobs.finished - jobs.seconds).sort_values("began")
    busy_until = jobs.finished.cummax().shift().fillna(0)
    return float((jobs.finished - jobs.began.clip(lower=busy_until)).clip(lower=0).sum())


def stage_timings(jobs: pd.DataFrame, words: Mapping[str, str]) -> pd.DataFrame:
    """One row a rule, the slowest first. ``words`` says what each rule does."""
    stages = jobs.groupby("rule").agg(
        jobs=("job", "size"), seconds=("seconds", "sum"), peak_mb=("peak_mb", "max")
    )
    stages["words"] = [words.get(rule, rule) for rule in stages.index]
    return stages.sort_values("seconds", ascending=False)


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


def _assumptions(page: Path) -> Markup:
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
    reference_files: list[Path],
    config: dict[str, Any],
    published: list[str],
    rule_words: dict[str, str],
) -> str:
    """One page that needs no other file.

    ``variants`` holds the robustness study, if it is on. ``reference_files`` are named so that
    renewing them writes the page again.
    """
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
        story["departures"] = _assumptions(page)
        story["figures"] = [each for each in figures.values() if each.folder == story["folder"]]
        for claim in story["claims"]:
            for name in claim["evidence"]:
                cited_by[name].append(claim)
    jobs = job_timings(Path(config["results"]), published)
    return environment.get_template("page.html").render(
        note=config["note"],
        departures=departures(config),
        agreement=agreement(Path(config["results"]), config, published),
        networks=success.sizes["network"],
        papers=stories,
        figures=figures,
        cited_by=cited_by,
        sections=[s for s in _SECTIONS if any(f.folder == s.folder for f in figures.values())],
        grid=_grid(success),
        wall_seconds=wall_seconds(jobs),
        stages=stage_timings(jobs, rule_words),
        machine=f"{platform.system()} on {platform.machine()}, with {os.cpu_count()} cores",
        versions=f"Python {platform.python_version()}, Snakemake {version('snakemake')}, "
        + versions_in_words(),
        config=yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True),
    )
