"""The slow imports, made on workers so that the window's thread never waits for them."""

from importlib import import_module

from oddlens.jobs import Job

FOR_FIRST_PAGE = ("qtawesome", "oddlens_gui.frame.workspace")
FOR_LATER = (
    "h5py",
    "scipy.special",
    "oddlens_gui.pages.study.accuracy_plot",
    "oddlens_gui.pages.compare.curves_plot",
    "oddlens_gui.pages.map.tabs",
)


def import_engine() -> None:
    """Every task starts here. Threads that enter a package through different modules can deadlock."""
    import_module("oddlens.pipeline")


def import_each(modules: tuple[str, ...], job: Job) -> None:
    for module in modules:
        job.check()
        import_module(module)
