"""How long work runs: on which workers, with what progress display, and with which cache."""

from eigenbrain.runtime.cache import Arrays
from eigenbrain.runtime.context import Progress, running
from eigenbrain.runtime.parallel import blas_threads, cached_map, core_count, parallel_map, worker_count
from eigenbrain.runtime.sharing import shared

__all__ = [
    "Arrays",
    "Progress",
    "blas_threads",
    "cached_map",
    "core_count",
    "parallel_map",
    "running",
    "shared",
    "worker_count",
]
