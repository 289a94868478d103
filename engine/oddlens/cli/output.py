"""What the command prints: results on standard output; progress, notices and errors on standard error."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from oddlens.jobs import Job, Progress

if TYPE_CHECKING:
    from oddlens.analysis import Analysis
    from oddlens.data.dataset import Dataset
    from oddlens.data.table import Table

TOP_SHOWN = 10


def say(text: str = "", file: TextIO | None = None) -> None:
    """Print users' text without letting it steer the terminal, in whatever encoding that has."""
    file = file or sys.stdout
    shown = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
    encoding = file.encoding or "utf-8"
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=file)


def say_error(message: str) -> None:
    say(f"Error: {message}", sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[Job]:
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=1)

        def show(state: Progress) -> None:
            left = "" if state.seconds_left is None else f" · about {state.seconds_left:.0f} s left"
            bar.update(task, completed=state.fraction, description=(state.text or title) + left)

        job = Job(show)
        try:
            yield job
        finally:
            job.cancel()  # After Ctrl+C, the pool would otherwise finish its queue before the exit.


def show_data(dataset: Dataset) -> None:
    shape = "×".join(map(str, dataset.values.shape[1:3]))
    kind = (
        "images"
        if dataset.thumbnails
        else f"images of {shape}"
        if dataset.is_images
        else f"rows of {shape} columns"
    )
    test = f" ({dataset.train_count:,} training, {dataset.test_count:,} test)" if dataset.test_count else ""
    classes = (
        f"{len(dataset.classes):,} class{'es' * (len(dataset.classes) > 1)}"
        if dataset.classes
        else "no labels"
    )
    say(f"{dataset.name}: {len(dataset):,} {kind}{test}, {classes}.")
    if dataset.table is not None:
        _show_roles(dataset.table)


def _show_roles(table: Table) -> None:
    from oddlens.data.table import Role
    from oddlens.data.wording import listed

    for role in Role:
        names = [
            column.name if role.is_feature or role != column.guess else f"{column.name} ({column.why})"
            for column in table.columns
            if column.role == role
        ]
        if names:
            say(f"  {role + ':':11} {listed(names, 12)}")
    say("Change a column's role with --role COL=ROLE.")


def show_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        say(f"Note: {notice}", sys.stderr)


def show_top(analysis: Analysis) -> None:
    from oddlens.detectors import ranking_name
    from oddlens.explain.reasons import Reasons, suggested_cut

    dataset, key, reasons = analysis.dataset, analysis.default_ranking, Reasons(analysis)
    rows = [("index", "id", "label", key, "reason")]
    for sample in analysis.ranking(key, TOP_SHOWN).tolist():
        name = "" if dataset.ids is None else str(dataset.ids[sample])
        label = dataset.class_name(dataset.labels[sample]) if dataset.classes else ""
        value = analysis.sample_scores(sample)[key]
        rows.append(
            (str(sample - analysis.scored.start), name, label, f"{value:.4g}", reasons.sentence(sample))
        )
    say(
        f"\nThe most unusual samples by {ranking_name(key)} (worth a look: {suggested_cut(analysis, key):,}):"
    )
    show_table(rows)


def show_verdicts(analysis: Analysis) -> None:
    if (study := analysis.study) is None:
        return
    say(f"\n{study.method}\n")
    verdicts = analysis.verdicts | {
        f"{key}, relabelled": v for key, v in analysis.relabelling_verdicts.items()
    }
    if analysis.decided_verdict:
        verdicts["my decisions"] = analysis.decided_verdict
    rows: list[tuple[str, ...]] = [("ranking", "verdict", "best N", "at N", "points", "95% interval")]
    for key, verdict in verdicts.items():
        effect, low, high = (f"{100 * value:+.2f}" for value in (verdict.effect, *verdict.interval))
        counts = (f"{verdict.best_removed:,}", f"{verdict.removed:,}")
        rows.append((key, verdict.outcome, *counts, effect, f"{low} to {high}"))
    show_table(rows)
    for key, verdict in verdicts.items():
        if key in (analysis.default_ranking, "my decisions") or verdict.outcome == "helps":
            say(f"\n{verdict.sentence}")


def show_table(rows: Sequence[Sequence[str]]) -> None:
    """Align the columns that have anything below their heading."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    for row in zip(*columns, strict=True):
        say("  ".join(map(str.ljust, row, widths)).rstrip())
