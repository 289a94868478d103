"""One HTML page that needs no other file, no script and no network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from importlib.resources import files

from oddlens.analysis import Analysis
from oddlens.data.wording import counted
from oddlens.detectors import ranking_name, registry
from oddlens.export.changes import Changes
from oddlens.export.report import plots
from oddlens.export.report.grids import grids
from oddlens.jobs import Job
from oddlens.settings import CHOICES
from oddlens.tabulate import class_sheet, removal_preview, verdict_sheet

_FOR_TABLES = {"blanks", "categories", "scaling", "reduction", "components"}


def render_report(
    analysis: Analysis, changes: Changes, key: str, remove_top: int, notices: Sequence[str], job: Job
) -> str:
    from jinja2 import Environment, StrictUndefined

    pages = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    pages.filters |= {"counted": counted, "number": "{:,}".format}
    study, verdict = analysis.study, analysis.verdicts.get(key)
    shown, unshown = grids(analysis, changes, key, job) if analysis.scores else ([], 0)
    recall = None
    if study and verdict:
        recall = class_sheet(analysis, key, int(study.removals.searchsorted(verdict.removed)))
    decided = analysis.decided_verdict if analysis.decided_is_current else None
    return pages.from_string(files("oddlens_resources").joinpath("report.html").read_text("utf-8")).render(
        dataset=analysis.dataset,
        version=version("oddlens"),
        ranking=ranking_name(key),
        study=study,
        verdict=verdict,
        other_verdicts=list(filter(None, (analysis.relabelling_verdicts.get(key), decided))),
        no_study=" ".join(analysis.study_notices),
        kept=int(changes.kept.sum()),
        removed=int((~changes.kept).sum()),
        in_bulk=int(changes.in_bulk.sum()),
        remove_top=remove_top,
        relabelled=int(changes.relabelled.sum()),
        removals=removal_preview(analysis, changes.decisions),
        verdicts=verdict_sheet(analysis),
        recall=recall,
        curves={s.action: plots.plots(s, key) for s in (study, analysis.relabelling) if s and s.curves},
        frame=(plots.LEFT, plots.RIGHT, plots.TOP, plots.BOTTOM),
        grids=shown,
        unshown=unshown,
        settings=_settings(analysis),
        notices=[*notices, *analysis.notices],
        detectors=[registry()[name] for name in analysis.scores if name in registry()],
    )


def _settings(analysis: Analysis) -> dict[str, str]:
    shown = {}
    for name, value in asdict(analysis.settings).items():
        if name in _FOR_TABLES and analysis.dataset.is_images:
            continue
        if name == "features" and analysis.features:
            value = analysis.features.kind
        if name in CHOICES:
            value = f"{value} ({CHOICES[name].get(value, '')})"
        elif isinstance(value, dict):
            value = ", ".join(f"{parameter} = {number:g}" for parameter, number in value.items())
        elif isinstance(value, tuple):
            value = ", ".join(map(str, value))
        elif not isinstance(value, int | str):
            continue
        # A report is for sharing, and needs none of the user's folders.
        if text := str(value) if name in CHOICES else str(value).replace("\\", "/").rpartition("/")[2]:
            shown[name] = text
    return shown
