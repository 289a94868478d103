"""Find the samples that do not belong in a data set, and measure whether removing them helps.

    result = oddlens.analyse(oddlens.load("digits.npz"))
    print(result.ranking()[:10], result.verdicts[result.default_ranking].sentence)

Names load on first use, so that the command and the window start quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oddlens.analysis import Analysis as Analysis
    from oddlens.compare.agreement import agreement as agreement
    from oddlens.compare.evaluation import evaluate as evaluate
    from oddlens.data import load as load
    from oddlens.data.dataset import Dataset as Dataset
    from oddlens.errors import Cancelled as Cancelled
    from oddlens.errors import InputError as InputError
    from oddlens.export import export_cleaned as export_cleaned
    from oddlens.jobs import Job as Job
    from oddlens.pipeline import analyse as analyse
    from oddlens.review.review import Review as Review
    from oddlens.session import open_session as open_session
    from oddlens.session import save_session as save_session
    from oddlens.settings import Settings as Settings
    from oddlens.sheet import write_csv as write_csv
    from oddlens.tabulate import scores_table as scores_table
    from oddlens.tabulate import study_table as study_table

_NAMES = {
    "analysis": ["Analysis"],
    "compare.agreement": ["agreement"],
    "compare.evaluation": ["evaluate"],
    "data": ["load"],
    "data.dataset": ["Dataset"],
    "errors": ["Cancelled", "InputError"],
    "export": ["export_cleaned"],
    "jobs": ["Job"],
    "pipeline": ["analyse"],
    "review.review": ["Review"],
    "session": ["open_session", "save_session"],
    "settings": ["Settings"],
    "sheet": ["write_csv"],
    "tabulate": ["scores_table", "study_table"],
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}
__all__ = ["sample"]
__all__ += _MODULE_OF


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'oddlens' has no attribute {name!r}")
    return getattr(importlib.import_module(f"oddlens.{_MODULE_OF[name]}"), name)


def sample() -> "Dataset":
    """The bundled sample: MNIST's 10,000 test digits."""
    from oddlens.data import load
    from oddlens_resources import SAMPLE

    return load(SAMPLE)
