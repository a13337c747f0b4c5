import json
import os
import stat
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pytest
from helpers import random_graph, regional_files, save_image, simulated, simulated_cohort

from eigenbrain import Cohort, EntropyKernel, InputError, evaluate, regional_features, running
from eigenbrain.runtime import cached_map, parallel_map, shared

GRAPHS = np.array([random_graph(np.random.default_rng(seed), 60) for seed in range(80)])


def test_an_interrupted_kernel_resumes_from_its_private_cache(tmp_path):
    totals = []

    def interrupt(title, done, total):
        totals.append(total)
        if title == "Union spectra" and done == 5 and len(set(totals)) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), running(1, cache=tmp_path / "cache", progress=interrupt):
        EntropyKernel().fit_transform(GRAPHS)
    whole = totals[-1]
    with running(1, cache=tmp_path / "cache", progress=interrupt):
        expected = EntropyKernel().fit_transform(GRAPHS)
        assert totals[-1] == whole - 4
        for file in (tmp_path / "cache").iterdir():
            file.write_bytes(file.read_bytes()[:-9])
        assert np.array_equal(EntropyKernel().fit_transform(GRAPHS), expected)
        assert not np.allclose(EntropyKernel(beta=1).fit_transform(GRAPHS), expected)
    assert np.array_equal(EntropyKernel(n_jobs=2).fit_transform(GRAPHS), expected)
    assert stat.S_IMODE((tmp_path / "cache").stat().st_mode) == 0o700
    assert {stat.S_IMODE(file.stat().st_mode) for file in (tmp_path / "cache").iterdir()} == {0o600}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("jobs", [1, 2])
def test_a_full_disk_gives_a_message_and_leaves_only_whole_entries(tmp_path, monkeypatch, jobs):
    def write_bytes(path, content, original=Path.write_bytes):
        original(path, content[:1000])
        if len(content) > 1000:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    with pytest.raises(InputError, match="No space left"), running(jobs, cache=tmp_path):
        cached_map(lambda size: {"zeros": np.zeros(size)}, [(1,), (500,), (2,), (3,)], str, "")
    assert [file.name for file in tmp_path.iterdir()] == ["1.npz"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_too_little_memory_gives_a_message(jobs):
    with pytest.raises(InputError, match="too little memory.*allocate"), running(jobs):
        list(parallel_map(np.empty, [(2**58,)] * 2, ""))


def test_a_killed_worker_gives_a_message():
    with pytest.raises(InputError, match="worker process was killed"), running(2):
        list(parallel_map(os._exit, [(9,)] * 2, "", processes=True))


@pytest.mark.parametrize("backend", ["multiprocessing", "loky", "threading", "sequential"])
def test_a_callers_joblib_backend_works(backend):
    with joblib.parallel_config(backend=backend), running(2):
        squares = list(parallel_map(lambda number: number**2, [(n,) for n in range(6)], ""))
    assert squares == [0, 1, 4, 9, 16, 25]


@pytest.mark.parametrize("jobs", [0, 1.5, "all"])
def test_jobs_must_be_a_count(jobs):
    with pytest.raises(InputError, match="jobs.* cannot be"), running(jobs):
        pass


def test_compiled_code_runs_where_nothing_can_be_cached():
    # Numba finds no place for a function without a file, as for one in a read-only install.
    script = "from eigenbrain.compiled import compiled; exec('def f(): return 7'); print(compiled(f)())"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"7"


def test_processes_give_the_same_permutations():
    cohort = simulated_cohort("connectomes")
    options = {"positive": "patient", "models": "auto", "permutations": 60}
    one, two = (evaluate(cohort, "group", jobs=jobs, **options).study.null_values["auto"] for jobs in (1, 2))
    assert np.array_equal(one, two)


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers on this machine."""
    distributed = pytest.importorskip("distributed")
    file = tmp_path / "scheduler.json"

    def start(*words):
        command = [
            sys.executable,
            "-m",
            "dask",
            *words,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        return subprocess.Popen([*command, "--scheduler-file", file], cwd=tmp_path, stderr=subprocess.DEVNULL)

    processes = [
        start("scheduler", "--port", "0"),
        *(start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)),
    ]
    try:
        while not (file.exists() and file.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_results_even_when_a_worker_is_killed(cluster, run, tmp_path):
    address, workers = cluster
    volumes = np.random.default_rng(0).random((4, 5, 5, 5))
    scans = [save_image(tmp_path / f"{n}.nii", volume) for n, volume in enumerate(volumes)]
    atlas = save_image(tmp_path / "atlas.nii", (volumes[0] > 0.5).astype(np.int16) + 1)
    with running(scheduler=address):
        assert set(parallel_map(os.getpid, [()] * 8, "")) <= {worker.pid for worker in workers}
        remote = regional_features(scans, atlas)
    assert np.array_equal(remote, regional_features(scans, atlas))
    words = [
        "evaluate",
        *regional_files(tmp_path, effect=1),
        "--label",
        "group",
        "--positive",
        "patient",
        "--model",
        "auto",
    ]
    for out, extra in (("local", []), ("remote", ["--scheduler", address])):
        run(*words, "--cv", "1x3", "--permutations", 9, "--no-report", "--out", tmp_path / out, *extra)
    assert (tmp_path / "local/metrics.json").read_bytes() == (tmp_path / "remote/metrics.json").read_bytes()

    def kill(title, done, total):
        if title == "Union spectra" and done == 2:
            workers[0].kill()

    with running(scheduler=address, progress=kill):
        kernel = EntropyKernel().fit_transform(GRAPHS)
    assert workers[0].wait(10) != 0
    assert np.array_equal(kernel, EntropyKernel().fit_transform(GRAPHS))


class Counted:
    """Counts how often the process that made it has packed it for sending."""

    def __init__(self):
        self.n_packed = 0

    def __getstate__(self):
        self.n_packed += 1
        return {"n_packed": 0}


def local_cluster():
    """Two workers in this process, which listen on the loopback address alone."""
    distributed = pytest.importorskip("distributed")
    return distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    )


def test_a_shared_value_is_sent_to_a_cluster_once():
    cohort = Counted()
    handle = shared(cohort)
    with local_cluster() as local, running(scheduler=local.scheduler_address):
        assert all(parallel_map(hasattr, [(handle, "n_packed")] * 10, ""))
        n_packed = cohort.n_packed
        assert all(parallel_map(hasattr, [(handle, "n_packed")] * 10, ""))
    assert 1 <= cohort.n_packed == n_packed <= 2


def test_several_inputs_with_voxels_give_the_same_results_on_a_cluster():
    scans, labels = simulated("voxels", 24, effect=1)
    cohort = Cohort.from_arrays({"fmri": simulated("connectomes", 24, effect=1)[0]}, {"group": labels})
    cohort = replace(cohort, inputs=cohort.inputs | {"images": scans})
    options = {"positive": "patient", "models": "auto", "cv": "2x3", "permutations": 2}
    with local_cluster() as local:
        remote = evaluate(cohort, "group", scheduler=local.scheduler_address, **options)
    here = evaluate(cohort, "group", jobs=1, **options)
    assert remote.predictions.equals(here.predictions)
    assert np.array_equal(remote.study.null_values["auto"], here.study.null_values["auto"])
