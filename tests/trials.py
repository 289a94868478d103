"""What the trials of abuse share. With ODDLENS_TRIALS=full they run at their full size."""

import os
import signal
import sys
import traceback
import warnings

import pytest

IS_FULL = os.environ.get("ODDLENS_TRIALS") == "full"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and resource limits")


def size(quick, full):
    return full if IS_FULL else quick


def fork(work, seconds=120):
    """Run `work` in a copy of this process, which is far cheaper than a new interpreter."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        if child := os.fork():
            return child
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(seconds)
        work()
    except BaseException:
        os.write(2, traceback.format_exc().encode())
        os._exit(1)
    os._exit(0)


def status_of(child):
    """0 for success, 1 for an exception, and minus the signal that ended it."""
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
