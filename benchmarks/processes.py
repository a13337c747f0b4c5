"""Whole commands, timed from start to exit: of this version, of version 0.1.0, and of the peers."""

import compileall
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from common import measure

import eigenbrain
from eigenbrain.simulate import simulate_connectomes

ROOT = Path(__file__).resolve().parents[1]
RELEASE_COMMIT = "cdf4310"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
SIMULATED_OUTCOME = ["--label", "group", "--positive", "patient"]


def python(words, environment):
    """What a new interpreter prints."""
    command = [sys.executable, *map(str, words)]
    finished = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if finished.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{finished.stderr}")
    return finished.stdout


def command(source, *words):
    """Run ``eigenbrain`` from a folder of source."""
    return python(["-m", "eigenbrain", *words], {"PYTHONPATH": str(source)})


def evaluate(source, words, scratch):
    """The metrics of ``auto``. Each run has a new folder, so that none finds a cache."""
    out = Path(tempfile.mkdtemp(dir=scratch))
    command(source, "evaluate", *words, "--out", out)
    return json.loads((out / "metrics.json").read_text())["models"]["auto"]


def write_sheet(folder, labels):
    """The sheet of a simulated cohort, and its IDs."""
    ids = [f"s{number}" for number in range(len(labels))]
    pd.DataFrame({"participant_id": ids, "group": labels}).to_csv(folder / "people.csv", index=False)
    return folder / "people.csv", ids


def write_arrays(folder, option, arrays, labels):
    """A file for each subject, as the first words of a command."""
    sheet, ids = write_sheet(folder, labels)
    for name, values in zip(ids, arrays):
        np.save(folder / f"{name}.npy", values)
    return [sheet, option, folder / "{id}.npy"]


def write_table(folder, values, labels):
    """Subjects x regions x features as a wide table, as the first words of a command."""
    sheet, ids = write_sheet(folder, labels)
    names = [f"region{region}__feature{feature}" for region, feature in np.ndindex(values.shape[1:])]
    table = pd.DataFrame(values.reshape(len(values), -1), pd.Index(ids, name="participant_id"), names)
    table.to_csv(folder / "values.csv")
    return [sheet, "--regional", folder / "values.csv"]


def _warmed(source):
    """A source as an installed package is after its first use: with bytecode, and Numba's machine code."""
    compileall.compile_dir(source, quiet=2)
    for n_regions in (40, 300):  # Large graphs have a solver of their own.
        made = simulate_connectomes(12, n_regions)
        with tempfile.TemporaryDirectory() as scratch:
            cohort = write_arrays(Path(scratch), "--connectomes", made.data, made.labels)
            evaluate(source, [*cohort, *SIMULATED_OUTCOME, "--cv", "1x2"], scratch)
    return source


@cache
def current_source():
    return _warmed(Path(eigenbrain.__file__).parents[1])


@cache
def _unpacked_release():
    """A folder that lasts until the benchmark ends."""
    folder = tempfile.TemporaryDirectory()
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE_COMMIT, "src"])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder.name, filter="data")
    return folder


@cache
def released_source():
    """That of 0.1.0, from this repository's history."""
    return _warmed(Path(_unpacked_release().name, "src"))


def beside_release(words, scratch, rounds=0):
    """``evaluate`` with the same words, in this version and in 0.1.0."""
    sources = (current_source(), released_source())
    return [measure(evaluate, source, words, scratch, rounds=rounds) for source in sources]


def peer_figure(name, data):
    """What a job of ``peer_commands.py`` prints. Its folds run in a process a core, one thread each."""
    return float(python([ROOT / "benchmarks/peer_commands.py", name, data], ONE_THREAD))
