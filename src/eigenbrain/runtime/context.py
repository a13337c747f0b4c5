"""The settings under which work runs, and the messages for work that the machine could not finish."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import joblib

from eigenbrain.errors import InputError
from eigenbrain.options.declaration import PathLike
from eigenbrain.runtime.cache import Cache, FolderCache, MemoryCache

#: Gets a title, the steps done, and their total.
Progress = Callable[[str, int, int], None]
_USE_LESS_MEMORY = "Use fewer cores with --jobs, fewer regions or subjects, or a machine with more memory."


@dataclass(frozen=True)
class Runtime:
    """The defaults are those of an estimator that is used alone: one core, and no cache."""

    jobs: int = 1
    cache: Cache | None = None
    progress: Progress | None = None
    #: The client of a Dask scheduler.
    cluster: Any = None


_current: ContextVar[Runtime | None] = ContextVar("runtime", default=None)


def current(otherwise: Runtime | None = None) -> Runtime:
    """The settings of the innermost block."""
    return _current.get() or otherwise or Runtime()


@contextmanager
def using(runtime: Runtime) -> Iterator[None]:
    """A block with these settings."""
    token = _current.set(runtime)
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def _explaining_exhaustion() -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        cause = "There is too little memory"
        if str(error):
            cause += f" ({error})"
        raise InputError(cause, _USE_LESS_MEMORY) from None
    except BrokenProcessPool as error:
        cause = "A worker process was killed, most likely for lack of memory"
        raise InputError(cause, _USE_LESS_MEMORY) from error


@contextmanager
def _on_cluster(scheduler: str) -> Iterator[Any]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask", 'Install the extra: pip install ".[cluster]".') from None
    try:
        client = Client(scheduler, timeout=15)
    except (OSError, ValueError) as error:
        cause = f"No Dask scheduler answers at {scheduler} ({error})"
        raise InputError(cause, "Check the address that it printed.") from None
    with client, joblib.parallel_config(backend="dask"), warnings.catch_warnings():
        # Data go through the scheduler on purpose, so that they outlive any worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            yield client
        except KilledWorker as error:
            cause = "One task killed every Dask worker that tried it, most likely for lack of memory"
            raise InputError(cause, "Give each worker more memory.") from error


@contextmanager
def running(
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = None,
    progress: Progress | None = None,
) -> Iterator[None]:
    """Set how the work inside a ``with`` block runs. What is not given comes from an outer block.

    Parameters
    ----------
    jobs : int, optional
        Cores; -1, the default, for all. Results do not depend on it.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the work.
    cache : path, optional
        A folder for finished work, from which a killed run resumes. It holds subject data.
        By default, finished work is kept in memory until the block ends.
    progress : callable, optional
        Called as ``progress(title, done, total)`` after each step.

    Raises
    ------
    InputError
        If memory runs out, a worker is killed, or the cache cannot be written.

    Examples
    --------
    >>> from eigenbrain import EntropyKernel
    >>> with running(jobs=2):
    ...     EntropyKernel().fit_transform([[[0, 1], [1, 0]]]).shape
    (1, 1)
    """
    if jobs is not None and (jobs == 0 or not isinstance(jobs, Integral)):
        raise InputError(f"--jobs cannot be {jobs!r}", "Give a number of cores, or -1 for all.")
    outer = current(otherwise=Runtime(jobs=-1))
    store = outer.cache or MemoryCache()
    if cache:
        store = FolderCache(Path(cache))
    with _explaining_exhaustion(), ExitStack() as stack:
        cluster = outer.cluster
        if scheduler:
            cluster = stack.enter_context(_on_cluster(scheduler))
        with using(Runtime(jobs or outer.jobs, store, progress or outer.progress, cluster)):
            yield
