"""What each command does. The engine is imported late, so that --help is instant."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oddlens.cli import output
from oddlens.cli.options import Request, with_request
from oddlens.errors import InputError
from oddlens.settings import CLASSIFIERS, Settings

if TYPE_CHECKING:
    from oddlens.analysis import Analysis
    from oddlens.sheet import Sheet

app = typer.Typer(
    help="Find the samples that do not belong in a data set, and measure whether removing them helps.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
model = typer.Typer(help="The model that the neural features use for photos.", no_args_is_help=True)
app.add_typer(model, name="model")


@app.command()
@with_request
def score(request: Request) -> None:
    """Rank the samples of each class from most to least unusual."""
    from oddlens.tabulate import scores_table

    write = _writer(request)
    analysis = _analyse(request, study=False)
    write(analysis, scores_table(analysis))
    output.show_top(analysis)


@app.command()
@with_request
def study(
    request: Request,
    removals: Annotated[
        str | None, typer.Option(help="auto, paper, or the values of N.", metavar="N,N")
    ] = None,
    classifier: Annotated[
        str | None, typer.Option(help=f"{', '.join(CLASSIFIERS)} (1nn).", metavar="KIND")
    ] = None,
) -> None:
    """Measure whether removing the top N of each ranking helps a classifier."""
    from oddlens.tabulate import study_table

    write = _writer(request)
    given = {"removals": removals, "classifier": classifier}
    analysis = _analyse(
        request, study=True, **{name: value for name, value in given.items() if value is not None}
    )
    write(analysis, study_table(analysis))
    output.show_verdicts(analysis)


@app.command()
@with_request
def compare(
    request: Request,
    split: Annotated[
        str, typer.Option(help="all, or 70/30 to fit on 70% and test on 30%.", metavar="HOW")
    ] = "all",
    flag: Annotated[
        str,
        typer.Option(
            help="How many of the top count as outliers: known, suggested or a number.", metavar="N"
        ),
    ] = "known",
) -> None:
    """Compare detectors: against the known outliers if there are any, otherwise with each other."""
    from oddlens.compare.agreement import agreement
    from oddlens.compare.evaluation import evaluate, truths_of
    from oddlens.compare.sheets import agreement_table, metrics_table
    from oddlens.session import is_session

    write = _writer(request)
    chosen = {} if request.detectors or is_session(request.data) else {"detectors": "broad"}
    analysis = _analyse(request, study=False, **chosen)
    with output.progress_bar("Comparing") as job:
        if truths_of(analysis) or request.truth or split != "all":
            comparison = evaluate(
                analysis, split=split, flag=int(flag) if flag.isdecimal() else flag, job=job
            )
            sheet, sentence, notices = metrics_table(comparison), comparison.sentence, comparison.notices
        else:
            agreed = agreement(analysis, int(flag) if flag.isdecimal() else None, job)
            sheet, sentence, notices = agreement_table(agreed), agreed.sentence, ()
    write(analysis, sheet)
    output.show_notices(notices)
    output.say(f"\n{sentence}\n")
    output.show_table([tuple(sheet.columns), *sheet.shown_rows()])


@app.command()
def export(
    session: Annotated[Path, typer.Argument(help="A session, as the window or --save writes it.")],
    out: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    remove_top: Annotated[
        int, typer.Option(help="Also remove those of the top N that have no decision.", metavar="N", min=0)
    ] = 0,
    ranking: Annotated[
        str | None, typer.Option(help="The ranking to go by (overall).", metavar="KEY")
    ] = None,
) -> None:
    """Write the cleaned data, a manifest of the changes, the scores and a report."""
    from oddlens.export import export, with_top_removed
    from oddlens.session import RECOVERED, is_session, open_session
    from oddlens.tabulate import removal_preview

    if session.exists() and not is_session(session):
        raise InputError(f"{session} is not a session. Make one with: oddlens score DATA --save SESSION.h5")
    with output.progress_bar("Opening") as job:
        analysis = open_session(session, job)
    with output.progress_bar("Exporting") as job:
        done = export(analysis, out, remove_top=remove_top, ranking=ranking, job=job)
    output.show_notices([RECOVERED] * (RECOVERED in analysis.notices) + list(done.notices))
    sheet = removal_preview(analysis, with_top_removed(analysis, remove_top, ranking))
    output.show_table([tuple(name.lower() for name in sheet.columns), *sheet.shown_rows()])
    output.say(
        f"\n{done.removed:,} removed, {done.relabelled:,} relabelled, {done.kept:,} exported to {out}."
    )
    output.say(f"The report is {done.report}.")


@app.command()
def detectors() -> None:
    """List the detectors: one line each, the key first."""
    from oddlens.detectors import registry

    width = max(map(len, registry()))
    for key, detector in registry().items():
        print(f"{key:{width}}  {detector.name}: {detector.explanation}")


@model.command()
def download() -> None:
    """Fetch the photo model, once. After that it works offline."""
    from oddlens.features.neural.store import download_model

    with output.progress_bar("Downloading") as job:
        folder = download_model(job)
    output.say(f"The photo model is ready, in {folder}.")


def _analyse(request: Request, *, study: bool, **changes: Any) -> "Analysis":
    from oddlens.data import ReadOptions
    from oddlens.detectors import resolve
    from oddlens.files import refuse_source
    from oddlens.pipeline import analyse, open_any

    # Mistakes in the options should not cost a long wait.
    changes |= request.fields_of(Settings)
    # The stand-in is for a session, which may name the file of its attached features.
    resolve(Settings(**{"embeddings": "unknown", **changes}).detectors)
    _check_outputs(request)
    with output.progress_bar("Reading") as job:
        opened = open_any(request.data, ReadOptions(**request.fields_of(ReadOptions)), job)
    for path in filter(None, (request.csv, request.save)):
        refuse_source(path, opened.dataset, opened.settings)
    output.show_data(opened.dataset)
    parameters = {**opened.settings.parameters, **request.parsed_assignments()}
    with output.progress_bar("Analysing") as job:
        analysis = analyse(
            opened, study=study, job=job, cluster=request.cluster, parameters=parameters, **changes
        )
    if analysis.study or not study:
        output.show_notices(analysis.notices)
    return analysis


def _check_outputs(request: Request) -> None:
    for path in filter(None, (request.csv, request.save)):
        if not path.parent.is_dir() or path.is_dir():
            cause = "it is a folder" if path.is_dir() else f"the folder {path.parent} does not exist"
            raise InputError(f"Cannot write {path}: {cause}.")
        if path.resolve() in map(Path.resolve, filter(None, (request.model, request.embeddings))):
            raise InputError(f"{path} is being read, and would be overwritten. Choose another file.")
    if request.csv and request.csv.resolve() in map(Path.resolve, filter(None, (request.data, request.save))):
        raise InputError(f"--csv would overwrite {request.csv}. Choose another file.")


def _writer(request: Request) -> Callable[["Analysis", "Sheet"], None]:
    """Made before the work, so that what a window saves in the meantime is not overwritten."""
    from oddlens.session import save_session
    from oddlens.session.recovery import SavedSession
    from oddlens.sheet import write_csv

    before = SavedSession.at(request.save) if request.save and request.save.is_file() else None

    def write(analysis: "Analysis", sheet: "Sheet") -> None:
        if request.save:
            with output.progress_bar("Saving the session") as job:
                save_session(analysis, request.save, job, replacing=before)
        if request.csv:
            with output.progress_bar("Writing the table") as job:
                write_csv(sheet, request.csv, job)

    return write
