"""Mapping a function over tasks, on the workers and with the cache of the current ``running`` block."""

import os
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import cache
from typing import Any, TypeVar

import joblib
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from eigenbrain.runtime.context import Runtime, current, using
from eigenbrain.runtime.sharing import Task, unwrapped

T = TypeVar("T")


def worker_count(jobs: int | None = None) -> int:
    """How many tasks can run at once."""
    if jobs is None:
        jobs = current().jobs
    return max(1, int(joblib.effective_n_jobs(jobs)))


def core_count() -> int:
    """How many of this machine's cores one large task may use: all, unless ``running`` limits them."""
    return min(worker_count(current(otherwise=Runtime(jobs=-1)).jobs), int(joblib.cpu_count()))


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  SciPy brings a BLAS of its own, which must be loaded to be found.

    return ThreadpoolController()


def blas_threads(count: int) -> Any:
    """A block in which linear algebra uses ``count`` threads. Small matrices are fastest with one."""
    return _thread_pools().limit(limits=count, user_api="blas")


def _run_task(function: Callable[..., T], task: Task, caller_pid: int) -> T:
    if caller_pid != os.getpid():
        blas_threads(1)  # For good: a worker process has no other work.
    with using(Runtime()):  # Work nested inside a task stays on that task's core.
        return function(*task)


def _run_here(function: Callable[..., T], tasks: Sequence[Task]) -> Generator[T, None, None]:
    for task in tasks:
        yield _run_task(function, unwrapped(task), os.getpid())


def _run_on_workers(
    function: Callable[..., T], tasks: Sequence[Task], n_workers: int, processes: bool
) -> Generator[T, None, None]:
    active_backend, _ = get_active_backend()
    if not processes and n_workers == joblib.cpu_count() and n_workers < len(tasks) < 2 * n_workers:
        n_workers = len(tasks)  # The threads then share the cores, and none is idle in a second round.
    pool = joblib.Parallel(
        n_jobs=n_workers,
        # The multiprocessing backend cannot hand over results as they come, so loky's processes stand in.
        backend=None if active_backend.supports_return_generator else "loky",
        prefer="processes" if processes else "threads",
        return_as="generator",
    )
    tasks = [unwrapped(task, current().cluster) for task in tasks]
    results = pool(joblib.delayed(_run_task)(function, task, os.getpid()) for task in tasks)
    try:
        for result in results:  # noqa: UP028  "yield from" would close the results outside the filter below.
            yield result
    finally:
        with warnings.catch_warnings(action="ignore"):  # After a failure, joblib counts the unused results.
            results.close()


def parallel_map(
    function: Callable[..., T],
    tasks: Sequence[Task],
    title: str,
    jobs: int | None = None,
    one_at_a_time: bool = False,
    processes: bool = False,
) -> Generator[T, None, None]:
    """Yield ``function(*task)`` for each task, in order.

    Each task gets one core, so results do not depend on the number of workers. Tasks too large to share
    the memory run ``one_at_a_time`` and get all the cores instead. Local workers are threads, unless
    ``processes`` is set for long tasks that hold the interpreter lock. Wrap a large argument that many
    tasks have in ``shared``.
    """
    progress = current().progress
    n_workers = worker_count(jobs)
    n_threads = 1
    one_at_a_time = one_at_a_time and current().cluster is None
    if one_at_a_time:
        n_threads = min(n_workers, joblib.cpu_count())
    if one_at_a_time or n_workers == 1 or len(tasks) < 2:
        results = _run_here(function, tasks)
    else:
        results = _run_on_workers(function, tasks, n_workers, processes)
    with blas_threads(n_threads), closing(results):
        if progress and tasks:
            progress(title, 0, len(tasks))
        for n_done, result in enumerate(results, 1):
            if progress:
                progress(title, n_done, len(tasks))
            yield result


def cached_map(
    function: Callable[..., Any],
    tasks: Sequence[Task],
    key: Callable[..., str],
    title: str,
    jobs: int | None = None,
) -> list[Any]:
    """``parallel_map`` that keeps each result that is a dict of arrays under ``key(*task)``."""
    store = current().cache
    if store is None:
        return list(parallel_map(function, tasks, title, jobs))
    keys = [key(*unwrapped(task)) for task in tasks]
    results = [store.get(name) for name in keys]
    pending = [index for index, result in enumerate(results) if result is None]
    if not pending:
        return results
    finished = parallel_map(function, [tasks[index] for index in pending], title, jobs)
    with store.writing() as keep, closing(finished):
        for result, index in zip(finished, pending, strict=True):
            results[index] = result
            if isinstance(result, dict):
                keep(keys[index], result)
    return results
