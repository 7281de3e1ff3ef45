"""Compile kernels once, cache them safely, and account for the time that it takes."""

import hashlib
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from filelock import FileLock
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that loops vectorise, but NaN and infinity keep their meaning.
_SETTINGS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
}
_CACHE = Path(numba.config.CACHE_DIR or platformdirs.user_cache_path("shelfwise") / "kernels")


@cache
def _cache_folder(source_folder: Path) -> str:
    """Numba misses a change to a kernel in another file, so key on all that one may call."""
    digest = hashlib.sha256()
    for folder in (Path(__file__).parent, source_folder):
        for source in sorted(folder.glob("*.py")):
            digest.update(source.read_bytes())
    return str(_CACHE / digest.hexdigest()[:16])


def kernel(function: Function) -> Function:
    """Compile on first use. A kernel may call those in its own folder or beside this file."""
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(Path(function.__code__.co_filename).parent)
    try:
        return cast(Function, numba.njit(cache=True, **_SETTINGS)(function))
    except RuntimeError:  # no folder can be written to
        return cast(Function, numba.njit(**_SETTINGS)(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def inlined(function: Function) -> Function:
    """A small function that LLVM copies into each kernel that calls it."""
    return cast(Function, numba.njit(forceinline=True, **_SETTINGS)(function))


def spliced(function: Function) -> Function:
    """Numba copies this into its caller. As a kernel it would compile all that it calls anew."""
    return cast(Function, numba.njit(inline="always", **_SETTINGS)(function))


def borrowing(function: Function) -> Function:
    """Inlined, for one that takes arrays and makes none: counting references would outweigh it."""
    return cast(Function, numba.njit(forceinline=True, _nrt=False, **_SETTINGS)(function))


# Two processes that save different signatures of one kernel at once could swap their files.
_writing = FileLock(_CACHE / "lock")


class _CompilerClock(event.Listener):  # type: ignore[misc]
    """CPU time under numba's compiler lock, which covers compiling and loading from the cache."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._thread = threading.local()

    def on_start(self, _: event.Event) -> None:
        starts = vars(self._thread).setdefault("starts", [])
        starts.append(time.thread_time())

    def on_end(self, _: event.Event) -> None:
        start = self._thread.starts.pop()
        if not self._thread.starts:
            self.seconds += time.thread_time() - start
            _writing.release(force=True)  # numba saves after its compile event has ended


class _FirstRun(event.Listener):  # type: ignore[misc]
    shown = False

    def on_start(self, compiling: event.Event) -> None:
        ours = str(compiling.data["dispatcher"].py_func.__module__).startswith("shelfwise.")
        if ours and not self.shown:
            self.shown = True
            print("Compiling for this machine. Only the first run needs to.", file=sys.stderr)
        if ours:
            with suppress(OSError):  # an unwritable cache, or a holder that has been suspended
                _writing.acquire(timeout=120)

    def on_end(self, _: event.Event) -> None:
        pass


_compiler_clock = _CompilerClock()
event.register("numba:compiler_lock", _compiler_clock)
event.register("numba:compile", _FirstRun())


def cpu_seconds() -> float:
    """A clock of the CPU time of all threads, which stands still during compilation."""
    return time.process_time() - _compiler_clock.seconds
