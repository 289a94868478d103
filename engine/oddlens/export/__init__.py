"""The cleaned data with a manifest, the scores and a report, in one new folder. See docs/export.md."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from oddlens.analysis import Analysis
from oddlens.errors import InputError
from oddlens.export.arrays import write_arrays
from oddlens.export.changes import Changes, manifest, own_decisions, with_top_removed
from oddlens.export.destination import check_destination, staged
from oddlens.export.images import write_images
from oddlens.export.report import render_report
from oddlens.export.tables import write_table
from oddlens.jobs import Job
from oddlens.sheet import write_csv
from oddlens.tabulate import scores_table

__all__ = ["Exported", "check_destination", "export", "export_cleaned", "with_top_removed"]

MANIFEST, SCORES, REPORT = "manifest.csv", "scores.csv", "report.html"


@dataclass(frozen=True)
class Exported:
    folder: Path
    report: Path
    kept: int
    """Samples in the cleaned data, the relabelled ones among them."""
    removed: int
    relabelled: int
    notices: tuple[str, ...]


def export(
    analysis: Analysis,
    folder: str | Path,
    *,
    remove_top: int = 0,
    ranking: str | None = None,
    job: Job | None = None,
) -> Exported:
    """Apply the user's decisions, and remove the others of the ranking's top `remove_top`."""
    dataset, job, notices = analysis.dataset, job or Job(), list[str]()
    target = check_destination(folder, dataset)
    if ranking:
        analysis.ranking(ranking, 1)  # Refuses an unknown one.
    key = ranking or analysis.default_ranking
    decisions = with_top_removed(analysis, remove_top, key)
    changes = Changes(dataset, decisions, decisions.codes != own_decisions(analysis).codes)
    if not changes.kept[: dataset.train_count].any():
        raise InputError(f"That would remove all {dataset.train_count:,} samples. Remove fewer.")
    write = write_table if dataset.table else write_arrays if dataset.checksums is None else write_images

    with staged(target) as stage:
        with job.part(0.6) as step:
            written = write(changes, stage, step, notices)
        written.guide.write(stage)
        with job.part(0.05, "Writing the manifest") as step:
            write_csv(manifest(changes, written), stage / MANIFEST, step)
        with job.part(0.25, "Writing the scores") as step:
            write_csv(scores_table(analysis), stage / SCORES, step)
        with job.part(0.1, "Writing the report") as step:
            page = render_report(analysis, changes, key, remove_top, notices, step)
            (stage / REPORT).write_text(page, "utf-8", "backslashreplace")
    kept = int(changes.kept.sum())
    return Exported(
        target, target / REPORT, kept, len(dataset) - kept, int(changes.relabelled.sum()), tuple(notices)
    )


export_cleaned = export
"""Its name at the top of the package, where `oddlens.export` is this module."""
