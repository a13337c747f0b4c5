"""Time and memory as cohorts grow, on simulated data, and the accuracy that landmarks cost."""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import arguments, hardware, load, measure, print_header, print_row

import eigenbrain
from eigenbrain.simulate import simulate_connectomes, simulate_regional


def fit_large(name, subjects):
    """Seconds to fit, with the cohort made in pieces so that simulating it sets no memory record."""
    X, y = np.empty((subjects, 116, 116)), np.empty(subjects, dtype=object)
    for start in range(0, subjects, 100):
        part = simulate_connectomes(100, 116, seed=start)
        X[start : start + 100], y[start : start + 100] = part.data, part.labels
    start = time.perf_counter()
    with eigenbrain.running(), warnings.catch_warnings(action="ignore"):
        eigenbrain.make_model(name, "connectomes").fit(X, y)
    return time.perf_counter() - start


def size(data):
    print_header("Subjects, 116 regions", "`auto`", "`entropy-kernel`")
    for subjects in (100, 1000, 10_000):
        runs = [measure(fit_large, name, subjects, rounds=0) for name in ("auto", "entropy-kernel")]
        print_row(f"{subjects:,}", *(f"{run.result:.3g} s, {run.megabytes / 1024:.1f} GB" for run in runs))


def landmarks(data):
    cohort, task = load("Autism", data)
    print_header("Landmarks", "AUC of `entropy-kernel` on the autism cohort", "Seconds")
    for count in (None, 500, 200, 50):
        start, settings = time.perf_counter(), {"entropy-kernel": {"landmarks": count}}
        auc = eigenbrain.evaluate(
            cohort, models="entropy-kernel", settings=settings, **task
        ).headline_metrics["auc"]
        print_row(count or "all 871", f"{auc:.3f}", f"{time.perf_counter() - start:.0f}")


def command_seconds(kind, subjects):
    """Each command as a whole process, with its defaults."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        made = (
            simulate_regional(subjects, 90, 3) if kind == "regional" else simulate_connectomes(subjects, 40)
        )
        files = eigenbrain.extract(
            eigenbrain.Cohort.from_arrays(made.data, pd.DataFrame({"y": made.labels})), folder
        )
        cohort, task = (
            [files["participants"], f"--{kind}", files[kind]],
            ["--label", "y", "--positive", "patient"],
        )
        for words in (
            ["check", *cohort],
            ["extract", *cohort, "--out", folder / "x"],
            ["evaluate", *cohort, *task, "--out", folder / "e"],
            ["train", *cohort, *task, "--out", folder / "m"],
            ["predict", folder / "m", *cohort, "--out", folder / "p"],
        ):
            start = time.perf_counter()
            subprocess.run([sys.executable, "-m", "eigenbrain", *words], check=True, capture_output=True)
            yield f"{time.perf_counter() - start:.1f}"


def commands(data):
    print_header("Seconds", "`check`", "`extract`", "`evaluate`", "`train`", "`predict`")
    for kind, shape in (
        ("regional", "90 regions x 3 features"),
        ("connectomes", "connectomes of 40 regions"),
    ):
        for subjects in (30, 3000):
            print_row(f"{subjects:,} subjects, {shape}", *command_seconds(kind, subjects))


def estimators(data):
    print_header("Seconds to fit and predict", "30 subjects", "3,000 subjects")
    cases = [("regional", name) for name in ("auto", "glrt", "glrt-published", "logistic", "svm")]
    cases += [("connectomes", name) for name in ("filter-bank", "entropy-kernel", "tangent")] + [
        ("graphs", "auto")
    ]
    for kind, name in cases:
        cells = []
        for subjects in (10, 30, 3000):  # The first run loads libraries.
            made = (
                simulate_regional(subjects, 90, 3)
                if kind == "regional"
                else simulate_connectomes(subjects, 40)
            )
            X = (
                [m[: 20 + n % 20, : 20 + n % 20] > 0.2 for n, m in enumerate(made.data)]
                if kind == "graphs"
                else made.data
            )
            start = time.perf_counter()
            with eigenbrain.running(), warnings.catch_warnings(action="ignore"):
                eigenbrain.make_model(name, kind).fit(X, made.labels).predict(X)
            cells.append(f"{time.perf_counter() - start:.2f}")
        print_row(f"`{name}` on {kind}", *cells[1:])


if __name__ == "__main__":
    TABLES = {table.__name__: table for table in (size, landmarks, commands, estimators)}
    names, folder = arguments(__doc__, TABLES)
    print(hardware())
    for chosen in names:
        TABLES[chosen](folder)
