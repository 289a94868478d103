"""The `kernel` decorator, and the compiled helpers that kernels in other files may call.

Numba does not notice when a cached kernel's callee changes in another file. So a kernel calls only
kernels of its own file or of this package, whose source names the cache folder.
"""

import hashlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from filelock import FileLock
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from oddlens.jobs import explain_wait

Function = TypeVar("Function", bound=Callable[..., Any])

int64 = cast(Callable[[Any], int], np.int64)
"""In a kernel: widen an integer, or keep a constant from compiling its own copy of a callee."""

_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
CACHE = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("oddlens", appauthor=False))
CACHE /= f"kernels-{hashlib.sha256(_SOURCE).hexdigest()[:12]}"

_HELPER = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].targetoptions.get("nogil"):
            explain_wait("compiling for this computer, only this once")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileListener())


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code for later runs."""
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose floating-point sums may be reordered, so that they vectorise."""
    return _compile(function, fastmath={"reassoc", "contract"})


def helper(function: Function) -> Function:
    """A function that only kernels call. It allocates nothing, so it need not count references."""
    return cast(Function, numba.njit(function, **_HELPER))


def inlined(function: Function) -> Function:
    """A small helper of a hot loop, merged into its callers."""
    return cast(Function, numba.njit(function, forceinline=True, **_HELPER))


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    # Numba reads its cache folder from a global, which the program that imports us may rely on.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE)
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        pass  # No folder is writable: compile in each run.
    finally:
        numba.config.CACHE_DIR = theirs
    dispatcher.compile = _in_turn(dispatcher.compile, f"{function.__module__}.{function.__name__}")
    return cast(Function, dispatcher)


def _in_turn(load_or_compile: Callable[[Any], Any], name: str) -> Callable[[Any], Any]:
    """One process at a time, so the second finds the first's work. Numba does not lock its cache's index."""

    def locked(signature: Any) -> Any:
        # Numba's own lock comes first, as it does when a kernel is compiled for its caller.
        with global_compiler_lock, ExitStack() as held:
            with suppress(OSError, NotImplementedError):  # A folder that is read-only, or has no locks.
                held.enter_context(FileLock(CACHE / f"{name}.lock"))
            return load_or_compile(signature)

    return locked
