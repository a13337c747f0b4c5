"""The public cohorts, and what every benchmark prints."""

import argparse
import platform
import re
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import threadpool_limits

from eigenbrain import Cohort

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
#: For each cohort: its folder, how it is read, and what is predicted.
COHORTS = {
    "PET": ("pet_alzheimer", {"regional": "regional.csv"}, {"label": "Group", "positive": "AD"}),
    "Autism": (
        "fmri_autism",
        {"timeseries": "timeseries/{id}.npy"},
        {"label": "diagnosis", "positive": "autism"},
    ),
    "Development": (
        "fmri_development",
        {"connectomes": "connectomes/{id}.npy"},
        {"label": "group", "positive": "child"},
    ),
    "EEG, A vs C": (
        "eeg_dementia",
        {"connectomes": "connectomes/{id}.csv"},
        {"label": "Group", "classes": "A,C", "positive": "A"},
    ),
    "EEG, 3 classes": ("eeg_dementia", {"connectomes": "connectomes/{id}.csv"}, {"label": "Group"}),
    "MUTAG": ("graphs/MUTAG", {"graphs": ""}, {}),
    "PROTEINS": ("graphs/PROTEINS", {"graphs": ""}, {}),
}


def load(name, data=DATA):
    """A cohort, and the options of ``evaluate`` that say what to predict."""
    folder, files, task = COHORTS[name]
    sheet = next((data / folder).glob("participants.?sv"), None)
    return Cohort.read(sheet, **{option: data / folder / file for option, file in files.items()}), task


def autism_series(ids, data=DATA):
    return [np.load(data / "fmri_autism" / "timeseries" / f"{name}.npy").astype(np.float64) for name in ids]


def arguments(description, choices):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("only", nargs="*", help=f"Run only these: {'; '.join(choices)}.")
    parser.add_argument("--data", type=Path, default=DATA, help="The folder of the public cohorts.")
    parsed = parser.parse_args()
    if unknown := set(parsed.only) - set(choices):
        parser.error(f"There is no {', '.join(unknown)}.")
    return parsed.only or list(choices), parsed.data


def hardware():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    name = next(
        (line.partition(":")[2].strip() for line in lines if "model name" in line), platform.processor()
    )
    return f"{name}, {joblib.cpu_count()} cores, Python {platform.python_version()}, NumPy {np.__version__}"


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles):
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|", flush=True)


class Measured(NamedTuple):
    result: object
    seconds: float
    megabytes: int


def _timed(function, inputs, threads, rounds):
    times = []
    with threadpool_limits(threads):
        for _ in range(rounds + 1):
            start = time.perf_counter()
            result = function(*inputs)
            times.append(time.perf_counter() - start)
    get_reusable_executor().shutdown(kill_workers=True)  # A child's memory counts once it has ended.
    # On Linux a new process inherits its parent's ru_maxrss, but not this figure.
    own = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return Measured(
        result, min(times), max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) // 1024
    )


def measure(function, *inputs, threads=None, rounds=3):
    """The best of ``rounds + 1`` runs in a new process, and its largest process's memory. Linux only."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_timed, function, inputs, threads, rounds).result()


def same(tolerance):
    """A check that two sides' results agree."""

    def check(ours, theirs):
        gap = np.abs(np.asarray(ours) - theirs).max()
        assert gap < tolerance, gap
        return f"within {gap:.0e}"

    return check


def print_comparisons(rows, data):
    """Run rows of (title, peer, job). ``job(data, scratch)`` gives our ``Measured``, theirs, and a check."""
    print(hardware())
    print_header("Job", "Against", "Ours (s)", "Theirs (s)", "Ratio", "Peak MB, ours / theirs", "Results")
    for title, peer, job in rows:
        with tempfile.TemporaryDirectory() as scratch:
            ours, theirs, compare = job(data, Path(scratch))
        times = (f"{ours.seconds:.3g}", f"{theirs.seconds:.3g}", f"{theirs.seconds / ours.seconds:.1f}x")
        memory = f"{ours.megabytes} / {theirs.megabytes}"
        print_row(title, peer, *times, memory, compare(ours.result, theirs.result))
