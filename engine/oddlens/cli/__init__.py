"""The `oddlens` command."""

import atexit
import gc
import sys

from oddlens.cli.commands import app
from oddlens.cli.output import say_error
from oddlens.errors import InputError
from oddlens.jobs import exit_at_once

UNUSABLE_INPUT = 2
INTERRUPTED = 130
OBJECTS_PER_COLLECTION = 50_000
"""Importing the libraries makes many objects and no garbage, and is most of a small job's time."""


def main() -> None:
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # Or Python would search them all for garbage as it ends.
    try:
        app(prog_name="oddlens")
    except InputError as error:
        say_error(str(error))
        sys.exit(UNUSABLE_INPUT)
    except SystemExit as ended:
        if ended.code == INTERRUPTED:
            exit_at_once(INTERRUPTED)
        raise
