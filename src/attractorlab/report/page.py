"""Filling the report's template from finished results."""

import base64
import math
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import xarray as xr
import yaml
from markdown_it import MarkdownIt
from markupsafe import Markup

from attractorlab.caching.store import library_versions
from attractorlab.claims.firmness import firmness_table
from attractorlab.claims.table import joined
from attractorlab.claims.verdicts import VERDICTS
from attractorlab.report.timings import job_timings, stage_timings

_SECTIONS = {
    "carroll": "Carroll 2018",
    "li_nara": "Li & Nara 2007",
    "extended": "Past the papers",
    "targets": "Your targets",
    "recordings": "Your recordings",
}
_DEPARTURES = "Assumptions|Departures|favour the paper"


class Picture(NamedTuple):
    anchor: str
    label: str
    title: str
    paragraphs: list[str]
    png: str


def _pictures(figures: dict[str, list[Path]]) -> dict[str, list[Picture]]:
    """By section. ``figures`` maps ``folder/name`` to its picture, its PDF and its caption."""
    sections = defaultdict(list)
    for name, (png, _, caption) in figures.items():
        folder, stem = name.split("/", 1)
        title, *paragraphs = caption.read_text(encoding="utf-8").splitlines()
        number = re.fullmatch(r"fig0?(\d+)", stem) if folder in ("carroll", "li_nara") else None
        encoded = base64.b64encode(png.read_bytes()).decode()
        label = f"Fig. {number[1]}. " if number else ""
        sections[folder].append(Picture(f"{folder}-{stem}", label, title, paragraphs, encoded))
    return {title: sections[folder] for folder, title in _SECTIONS.items() if folder in sections}


def _verdicts(papers: list[xr.Dataset], variants: xr.Dataset | None) -> list[dict[Any, Any]]:
    table = joined(papers)
    folders = {title: folder for folder, title in _SECTIONS.items()}
    table["anchor"] = table.paper.map(folders) + "-fig" + table.shown_in.str.zfill(2)
    if variants is not None:
        firmness = firmness_table(variants)[["paper", "name", "repeats", "holds", "turns_under"]]
        table = table.merge(firmness, on=["paper", "name"], how="left")
    return table.to_dict("records")


def _departures(page: Path) -> Markup:
    """Those sections of a method's page in the manual, where they are written once."""
    sections = (part.split("\n", 1) for part in page.read_text(encoding="utf-8").split("\n## "))
    section = "\n".join(text for title, text in sections if re.search(_DEPARTURES, title))
    without_links = re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", section)
    return Markup(MarkdownIt("commonmark", {"html": False}).enable("table").render(without_links))


def _grid(success: xr.Dataset) -> dict[str, Any]:
    dimensions = ("trajectory", "connectivity", "step_length")
    grid = {name: success[name].values.tolist() for name in dimensions}
    for end in ("", "_low", "_high"):
        thousandths = (1000 * success[f"success_rate{end}"].transpose(*dimensions)).round()
        grid[f"rate{end}"] = thousandths.values.astype(int).tolist()
    return grid


def _number(value: float) -> str:
    if math.isnan(value):
        return "n/a"
    return f"{value:z.3g}".replace("-", "−").replace("inf", "∞")


def render(
    template: Path,
    papers: list[xr.Dataset],
    variants: xr.Dataset | None,
    figures: dict[str, list[Path]],
    success: xr.Dataset,
    method_pages: list[Path],
    config: dict[str, Any],
    jobs: list[str],
) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["number"] = _number
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    verdicts = _verdicts(papers, variants)
    counts = Counter(row["verdict"] for row in verdicts)
    return environment.from_string(template.read_text(encoding="utf-8")).render(
        note=config["note"],
        verdicts=verdicts,
        counts={verdict: counts[verdict] for verdict in VERDICTS},
        studied=variants is not None,
        sections=_pictures(figures),
        grid=_grid(success),
        departures=dict(zip(_SECTIONS.values(), map(_departures, method_pages), strict=False)),
        config=yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True),
        versions=library_versions(),
        stages=stage_timings(job_timings(Path(config["results"], "benchmarks"), jobs)),
    )
