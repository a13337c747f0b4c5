"""Time and memory as cohorts grow, on simulated data, and the accuracy that landmarks cost."""

import tempfile
import time
import warnings
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from common import arguments, hardware, load, measure, print_header, print_row
from processes import (
    SIMULATED_OUTCOME,
    command,
    current_source,
    evaluate,
    python,
    released_source,
    write_arrays,
    write_sheet,
    write_table,
)

import eigenbrain
from eigenbrain.simulate import simulate_connectomes, simulate_regional, simulate_series

#: Prints the seconds of one fit on a saved stack. Version 0.1.0 runs it too.
SINGLE_FIT = """
import sys, time, numpy, pandas, eigenbrain
name, stack, sheet = sys.argv[1:]
X = numpy.load(stack)
y = pandas.read_csv(sheet).group.to_numpy()
model = eigenbrain.make_model(name, "connectomes")
with eigenbrain.running():
    start = time.perf_counter()
    model.fit(X, y)
    print(time.perf_counter() - start)
"""
FOLDS = 25


@contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch)


def write_stack(folder, n_subjects, n_regions):
    """One file of connectomes, made in pieces to spare memory, and its sheet."""
    shape = (n_subjects, n_regions, n_regions)
    stack = np.lib.format.open_memmap(folder / "stack.npy", "w+", np.float64, shape)
    labels = []
    for start in range(0, n_subjects, 100):
        part = simulate_connectomes(100, n_regions, seed=start)
        stack[start : start + 100] = part.data
        labels += part.labels.tolist()
    stack.flush()
    return folder / "stack.npy", write_sheet(folder, labels)[0]


def single_fit(source, name, stack, sheet):
    return float(python(["-c", SINGLE_FIT, name, stack, sheet], {"PYTHONPATH": str(source)}))


def gigabytes(run):
    return f"{run.megabytes / 1024:.1f} GB"


def size(data):
    print_header("One fit, 116 regions", "`auto`", "`entropy-kernel`")
    for n_subjects in (100, 1000, 10_000):
        with scratch_folder() as folder:
            files = write_stack(folder, n_subjects, 116)
            runs = [
                measure(single_fit, current_source(), name, *files, rounds=0)
                for name in ("auto", "entropy-kernel")
            ]
        print_row(f"{n_subjects:,} subjects", *(f"{run.result:.3g} s, {gigabytes(run)}" for run in runs))


def folds(n_subjects, data):
    print_header(
        "116 regions", "`evaluate --model auto`, 5x5 folds", "One fit in 0.1.0", "Ratio to 25 such fits"
    )
    with scratch_folder() as folder:
        stack, sheet = write_stack(folder, n_subjects, 116)
        words = [sheet, "--connectomes", stack, *SIMULATED_OUTCOME, "--model", "auto"]
        ours = measure(evaluate, current_source(), words, folder, rounds=0)
        theirs = measure(single_fit, released_source(), "auto", stack, sheet, rounds=0)
    print_row(
        f"{n_subjects:,} connectomes",
        f"{ours.seconds:.0f} s, {gigabytes(ours)}",
        f"{theirs.result:.3g} s, {gigabytes(theirs)}",
        f"{FOLDS * theirs.result / ours.seconds:.1f}x",
    )


def _beside_release(title, data_bytes, words_for):
    """A row of time and memory. ``words_for`` takes a source and a new folder."""
    cells = []
    for source in (current_source(), released_source()):
        with scratch_folder() as out:
            run = measure(command, source, *words_for(source, out), rounds=0)
        cells.append(f"{run.seconds:.1f} s, {run.megabytes} MB")
    print_row(title, f"{data_bytes / 2**20:.0f} MB", *cells)


def _study_words(name, cohort, source, out):
    return [name, *cohort, *SIMULATED_OUTCOME, "--model", "auto", "--out", out / "result"]


def _prediction_words(cohort, source, out):
    command(source, *_study_words("train", cohort, source, out))
    return ["predict", out / "result", *cohort, "--out", out / "predicted"]


def memory(data):
    print_header("Command", "Data", "This version", "Version 0.1.0")
    with scratch_folder() as folder:
        made = simulate_regional(100_000, 10, 1)
        cohort = write_table(folder, made.data, made.labels)
        for name in ("train", "evaluate"):
            title = f"`{name}`, 100,000 subjects of 10 regions"
            _beside_release(title, made.data.nbytes, partial(_study_words, name, cohort))
    with scratch_folder() as folder:
        made = simulate_series(100, 500, frames=200)
        cohort = [*write_arrays(folder, "--timeseries", made.data, made.labels), "--time-axis", "rows"]
        _beside_release(
            "`predict`, 100 series of 500 regions", 100 * 500 * 200 * 8, partial(_prediction_words, cohort)
        )


def landmarks(data):
    cohort, task = load("Autism", data)
    print_header("Landmarks", "AUC of `entropy-kernel` on the autism cohort", "Seconds")
    for count in (None, 500, 200, 50):
        start = time.perf_counter()
        settings = {"entropy-kernel": {"landmarks": count}}
        result = eigenbrain.evaluate(cohort, models="entropy-kernel", settings=settings, site="none", **task)
        print_row(
            count or "all 871", f"{result.headline_metrics['auc']:.3f}", f"{time.perf_counter() - start:.0f}"
        )


def _simulated(kind, n_subjects):
    if kind == "regional":
        return simulate_regional(n_subjects, 90, 3)
    return simulate_connectomes(n_subjects, 40)


def _command_seconds(kind, n_subjects, folder):
    """Each command as a whole process, with its defaults."""
    made = _simulated(kind, n_subjects)
    if kind == "regional":
        cohort = write_table(folder, made.data, made.labels)
    else:
        cohort = write_arrays(folder, "--connectomes", made.data, made.labels)
    source = current_source()
    for words in (
        ["check", *cohort],
        ["extract", *cohort, "--out", folder / "extracted"],
        ["evaluate", *cohort, *SIMULATED_OUTCOME, "--out", folder / "evaluated"],
        ["compare", *cohort, *SIMULATED_OUTCOME, "--out", folder / "compared"],
        ["train", *cohort, *SIMULATED_OUTCOME, "--out", folder / "model"],
        ["predict", folder / "model", *cohort, "--out", folder / "predicted"],
    ):
        start = time.perf_counter()
        command(source, *words)
        yield f"{time.perf_counter() - start:.1f}"


def commands(data):
    print_header("Seconds", "`check`", "`extract`", "`evaluate`", "`compare`", "`train`", "`predict`")
    shapes = {"regional": "90 regions x 3 features", "connectomes": "connectomes of 40 regions"}
    for kind, shape in shapes.items():
        for n_subjects in (30, 3000):
            with scratch_folder() as folder:
                print_row(f"{n_subjects:,} subjects, {shape}", *_command_seconds(kind, n_subjects, folder))


def _fit_seconds(name, kind, outcome, n_subjects):
    made = _simulated(kind, n_subjects)
    X = made.data
    if kind == "graphs":
        X = [matrix[: 20 + row % 20, : 20 + row % 20] > 0.2 for row, matrix in enumerate(made.data)]
    y = made.labels
    if outcome == "continuous":
        y = (y == "patient") + np.random.default_rng(0).normal(size=len(y))
    start = time.perf_counter()
    with eigenbrain.running(), warnings.catch_warnings(action="ignore"):
        eigenbrain.make_model(name, kind, outcome=outcome).fit(X, y).predict(X)
    return time.perf_counter() - start


ESTIMATORS = {
    ("regional", "classes"): ("auto", "glrt", "glrt-published", "logistic", "ridge", "svm"),
    ("regional", "continuous"): ("auto",),
    ("connectomes", "classes"): ("filter-bank", "occupation", "entropy-kernel", "tangent"),
    ("connectomes", "continuous"): ("filter-bank", "cpm"),
    ("graphs", "classes"): ("auto",),
}


def estimators(data):
    print_header("Seconds to fit and predict", "30 subjects", "3,000 subjects")
    for (kind, outcome), names in ESTIMATORS.items():
        for name in names:
            _fit_seconds(name, kind, outcome, 20)  # Loads the libraries.
            seconds = [f"{_fit_seconds(name, kind, outcome, n_subjects):.2f}" for n_subjects in (30, 3000)]
            print_row(f"`{name}` on {kind}, {outcome}", *seconds)


TABLES = {table.__name__: table for table in (size, memory, landmarks, commands, estimators)}
TABLES |= {f"folds-{n_subjects}": partial(folds, n_subjects) for n_subjects in (2000, 10_000)}

if __name__ == "__main__":
    names, folder = arguments(__doc__, TABLES)
    print(hardware())
    for chosen in names:
        TABLES[chosen](folder)
