"""How long work runs: on which workers, with what progress display, and with which cache."""

import os
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError

T = TypeVar("T")
Progress = Callable[[str, int, int], None]
Arrays = dict[str, Array]


class Cache:
    """Finished pieces of work by fingerprint: in a private folder if there is one, else in memory."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.memory: dict[str, Arrays] = {}

    def get(self, key: str) -> Arrays | None:
        if self.folder is None:
            return self.memory.get(key)
        try:
            with (self.folder / f"{key}.npz").open("rb") as file, np.load(file) as stored:
                return dict(stored)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None

    def put(self, key: str, arrays: Any) -> None:
        if self.folder is None:
            self.memory[key] = arrays
            return
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self.folder, suffix=".part", delete=False) as file:
            np.savez(file, **arrays)
        Path(file.name).replace(self.folder / f"{key}.npz")


@dataclass(frozen=True)
class _Runtime:
    jobs: int = 1
    cache: Cache | None = None
    progress: Progress | None = None


_DEFAULT = _Runtime()
_IN_TASK = _Runtime()
_current: ContextVar[_Runtime] = ContextVar("runtime", default=_DEFAULT)


@contextmanager
def running(
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Iterator[None]:
    """Set how the work inside the block runs.

    ``jobs`` counts cores, with -1 for all. ``scheduler`` is the address of a Dask scheduler. ``cache`` is a
    folder for finished work, and holds subject data. ``progress`` gets a title, steps done and their total.
    What is not given comes from an outer block; without one, every core is used.
    """
    if jobs == 0:
        raise InputError("--jobs cannot be 0", "Give a number of cores, or -1 for all.")
    outer = _current.get()
    jobs = jobs or (-1 if outer is _DEFAULT else outer.jobs)
    store = Cache(Path(cache)) if cache else outer.cache or Cache(None)
    with ExitStack() as stack:
        if scheduler:
            stack.enter_context(_connect(scheduler))
            stack.enter_context(joblib.parallel_config(backend="dask"))
            # Each task carries its data on purpose: data scattered to a worker would die with it.
            stack.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", "Sending large graph")
        token = _current.set(_Runtime(jobs, store, progress or outer.progress))
        stack.callback(_current.reset, token)
        yield


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask", 'Install the extra: pip install ".[cluster]".') from None
    try:
        return Client(scheduler, timeout=15)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error})", "Check the address that it printed."
        ) from None


def worker_count(jobs: int | None = None) -> int:
    """How many tasks can run at once."""
    return max(1, int(joblib.effective_n_jobs(_current.get().jobs if jobs is None else jobs)))


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  SciPy brings a BLAS of its own, which must be loaded to be found.

    return ThreadpoolController()


def blas_threads(count: int) -> Any:
    """A block in which linear algebra uses ``count`` threads. Small matrices are fastest with one."""
    return _thread_pools().limit(limits=count, user_api="blas")


def _as_task(function: Callable[..., T], arguments: tuple[Any, ...], caller: int | None = None) -> T:
    if caller not in (None, os.getpid()):
        blas_threads(1)  # For good: a worker process has no other work.
    # Work nested inside a task stays on that task's core.
    token = _current.set(_IN_TASK)
    try:
        return function(*arguments)
    finally:
        _current.reset(token)


def parallel_map(
    function: Callable[..., T],
    tasks: Sequence[tuple[Any, ...]],
    title: str,
    jobs: int | None = None,
    one_at_a_time: bool = False,
    processes: bool = False,
) -> Iterator[T]:
    """Yield ``function(*task)`` for each task, in order.

    Each task gets one core, so results do not depend on the number of workers. Tasks too large to share
    the memory run ``one_at_a_time`` and get all the cores instead. Local workers are threads, unless
    ``processes`` is set for long tasks that hold the interpreter lock.
    """
    runtime, workers = _current.get(), worker_count(jobs)
    with blas_threads(min(workers, joblib.cpu_count()) if one_at_a_time else 1):
        if one_at_a_time or workers == 1 or len(tasks) < 2:
            results = (_as_task(function, task) for task in tasks)
        else:
            prefer, caller = "processes" if processes else "threads", os.getpid()
            pool = joblib.Parallel(n_jobs=workers, prefer=prefer, return_as="generator")
            results = pool(joblib.delayed(_as_task)(function, task, caller) for task in tasks)
        if runtime.progress and tasks:
            runtime.progress(title, 0, len(tasks))
        for done, result in enumerate(results, 1):
            if runtime.progress:
                runtime.progress(title, done, len(tasks))
            yield result


def cached_map(
    function: Callable[..., Any],
    tasks: Sequence[tuple[Any, ...]],
    key: Callable[..., str],
    title: str,
    jobs: int | None = None,
) -> list[Any]:
    """``parallel_map`` that keeps each result that is a dict of arrays under ``key(*task)``."""
    store = _current.get().cache
    if store is None:
        return list(parallel_map(function, tasks, title, jobs))
    keys = [key(*task) for task in tasks]
    results = [store.get(name) for name in keys]
    pending = [index for index, result in enumerate(results) if result is None]
    finished = parallel_map(function, [tasks[index] for index in pending], title, jobs)
    for result, index in zip(finished, pending, strict=True):
        results[index] = result
        if isinstance(result, dict):
            store.put(keys[index], result)
    return results
