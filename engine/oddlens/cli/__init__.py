"""The `oddlens` command."""

import sys

from oddlens.cli.commands import app
from oddlens.cli.output import say_error
from oddlens.errors import InputError
from oddlens.jobs import exit_at_once

UNUSABLE_INPUT = 2
INTERRUPTED = 130


def main() -> None:
    try:
        app(prog_name="oddlens")
    except InputError as error:
        say_error(str(error))
        sys.exit(UNUSABLE_INPUT)
    except SystemExit as ended:
        if ended.code == INTERRUPTED:
            exit_at_once(INTERRUPTED)
        raise
