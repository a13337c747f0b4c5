import json
import re
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import read_tsv, regional_files, save_image, sheet, write

from eigenbrain import load_model
from eigenbrain.models.catalogue import MODELS
from eigenbrain.simulate import simulate_atlas, simulate_regional, simulate_scan, simulate_series

TASK = ["--label", "group", "--positive", "patient"]
QUICK = [*TASK, "--cv", "1x3", "--no-report"]


def test_help_loads_no_numerical_library():
    script = (
        "import sys, atexit; atexit.register(lambda: print('numpy' in sys.modules)); import "
        "eigenbrain.cli as c; c.main()"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, "evaluate", "--help"], text=True)
    assert printed.split()[-1] == "False"


def test_evaluate_writes_the_documented_files(run, tmp_path):
    printed = run("evaluate", *regional_files(tmp_path), *QUICK, "--out", tmp_path / "o")
    table, metrics = (
        read_tsv(tmp_path / "o/predictions.tsv"),
        json.loads((tmp_path / "o/metrics.json").read_text()),
    )
    first = ["participant_id", "model", "repeat", "fold", "label", "predicted", "score"]
    assert list(table) == [*first, "probability_control", "probability_patient"]
    assert list(metrics["models"]) == ["auto", "glrt-published", "logistic"]
    assert f"{metrics['models']['auto']['auc']:.3f}" in printed
    assert len(metrics["input_sha256"]) == 2


def test_the_recorded_command_repeats_the_run(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("ring.csv", np.eye(12, k=1) + np.eye(12, k=-1), delimiter=",")
    settings = [
        "--model",
        "glrt",
        "--set",
        "glrt.alpha=1,0.5",
        "--set",
        "glrt.graph=ring.csv",
        "--set",
        "glrt.centre=true",
    ]
    run(
        "evaluate",
        *regional_files(tmp_path, age=range(24)),
        *QUICK,
        *settings,
        "--covariates",
        "age",
        "--regress",
        "--seed",
        3,
        "--out",
        "o",
    )
    run(*shlex.split(json.loads((tmp_path / "o/metrics.json").read_text())["command"])[1:], "--no-report")
    assert (tmp_path / "o/predictions.tsv").read_bytes() == (
        tmp_path / "results/predictions.tsv"
    ).read_bytes()


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["--label", "dx"], "no column 'dx'"),
        (["--label", "group", "--positive", "ill"], "no class 'ill'"),
        (["--label", "group"], "--positive"),
        ([], "--label"),
        ([*TASK, "--regional", "absent.csv"], "absent.csv"),
        ([*TASK, "--timeseries", "{id}.npy", "--timeseries", "b/{id}.npy"], "Name each input"),
        ([*TASK, "--reference", "pons"], "does not apply"),
        ([*TASK, "--set", "nonsense"], "MODEL.NAME=VALUE"),
        ([*TASK, "--set", "auto.alpha=a,b"], "alpha"),
        ([*TASK, "--set", "auto.priors=a,b"], "priors"),
        ([*TASK, "--model", "best"], "no model 'best'"),
        ([*TASK, "--jobs", "0"], "--jobs"),
    ],
)
def test_bad_input_exits_with_2_and_names_it(run, tmp_path, words, named):
    assert named in run("evaluate", *regional_files(tmp_path), *words, "--out", tmp_path / "o", status=2)
    assert not (tmp_path / "o").exists()


def test_help_names_every_model(run):
    words = set(re.findall(r"[a-z-]+", run("evaluate", "--help")))
    assert {entry.name for entry in MODELS} <= words


def series_files(folder, subjects=18):
    cohort, ids = simulate_series(subjects, 8, 40, effect=3), [f"sub-{n:02}" for n in range(subjects)]
    pd.DataFrame(sheet(*ids, group=cohort.labels, site=np.arange(subjects) // 9)).to_csv(
        folder / "people.csv", index=False
    )
    for number, (name, series) in enumerate(zip(ids, cohort.data)):
        np.save(folder / f"{name}.npy", series[number:])
    return [folder / "people.csv", "--timeseries", folder / "{id}.npy"]


def test_check_lists_every_problem_and_summarises_the_rest(run, tmp_path):
    words = series_files(tmp_path)
    assert "No problems" in run("check", *words)
    (tmp_path / "sub-01.npy").unlink()
    write(tmp_path / "sub-02.npy", "damaged")
    np.save(tmp_path / "sub-03.npy", np.ones((30, 5)))
    printed = run("check", *words, "--label", "group", "--covariates", "weight", status=2)
    assert all(
        part in printed
        for part in ("4 problems", "sub-01", "sub-02", "sub-03", "weight", "Frames", "Site: 1")
    )


@pytest.fixture(scope="module")
def scan_files(tmp_path_factory):
    folder, cohort, (atlas, affine) = (
        tmp_path_factory.mktemp("scans"),
        simulate_regional(18, 10, 1, 3),
        simulate_atlas(10, 8),
    )
    for number, uptake in enumerate(cohort.data):
        save_image(folder / f"s{number}.nii.gz", simulate_scan(atlas, uptake, number), affine)
    pd.DataFrame({"id": [f"s{n}" for n in range(18)], "group": cohort.labels}).to_csv(
        folder / "people.csv", index=False
    )
    save_image(folder / "other.nii", atlas[:, ::-1], affine)
    return [
        folder / "people.csv",
        "--images",
        folder / "{id}.nii.gz",
        "--atlas",
        save_image(folder / "atlas.nii", atlas, affine),
    ]


@pytest.mark.parametrize("form", ["scans", "series", "repeated"])
def test_extracted_features_give_the_same_predictions(run, tmp_path, scan_files, form):
    words = scan_files if form == "scans" else series_files(tmp_path)
    if form == "repeated":
        np.save(tmp_path / "sub-00_again.npy", np.load(tmp_path / "sub-00.npy")[5:])
        words = [*words[:2], tmp_path / "{id}*.npy", "--person", "participant_id"]
    command = shlex.split(run("extract", *words, "--out", tmp_path / "x").splitlines()[-1])
    model = "glrt" if form == "scans" else "auto"  # On scans, auto reads voxels, which a table lacks.
    run(*command[1:], *QUICK, "--model", model, "--out", tmp_path / "a")
    run("evaluate", *words, *QUICK, "--model", model, "--out", tmp_path / "b")
    pd.testing.assert_frame_equal(*(read_tsv(tmp_path / out / "predictions.tsv") for out in "ab"))


def test_every_table_format_gives_the_same_predictions(run, tmp_path):
    words = regional_files(tmp_path)
    people, values = (pd.read_csv(words[place]).iloc[::-1] for place in (0, 2))
    people.to_excel(tmp_path / "people.xlsx", index=False)
    long = values.melt("participant_id", var_name="region")
    long[["region", "feature"]] = long.region.str.split("__", expand=True)
    long.sample(frac=1, random_state=0).to_csv(
        tmp_path / "long.csv", sep=";", decimal=",", encoding="utf-16", index=False
    )
    run("evaluate", *words, *QUICK, "--out", tmp_path / "a")
    run(
        "evaluate",
        tmp_path / "people.xlsx",
        "--regional",
        tmp_path / "long.csv",
        *QUICK,
        "--out",
        tmp_path / "b",
    )
    pd.testing.assert_frame_equal(*(read_tsv(tmp_path / out / "predictions.tsv") for out in "ab"), atol=1e-6)


def test_a_model_holds_its_atlas_and_reference_and_refuses_others(run, tmp_path, scan_files):
    run("extract", *scan_files, "--reference", "9,10", "--out", tmp_path)
    run(
        "train",
        tmp_path / "participants.tsv",
        "--regional",
        tmp_path / "regional.csv",
        *TASK,
        "--out",
        model := tmp_path / "model",
    )
    assert load_model(model).imaging["regional"].relative_to == "the mean over 9,10"
    run("predict", model, *scan_files[:3], "--out", tmp_path / "a")
    run(
        "predict",
        model,
        tmp_path / "participants.tsv",
        "--regional",
        tmp_path / "regional.csv",
        "--out",
        tmp_path / "b",
    )
    pd.testing.assert_frame_equal(*(read_tsv(tmp_path / out / "predictions.tsv") for out in "ab"))
    for wrong, named in (
        (["--atlas", scan_files[-1].with_stem("other")], "atlas"),
        (["--reference", "1"], "relative to"),
    ):
        assert named in run("predict", model, *scan_files[:3], *wrong, "--out", tmp_path / "c", status=2)


def test_one_series_is_oriented_by_the_model(run, tmp_path):
    words = series_files(tmp_path)
    printed = run(
        "train",
        *words,
        *TASK,
        "--model",
        "entropy-kernel",
        "--connectivity",
        "partial",
        "--out",
        tmp_path / "m",
    )
    assert "keeps the data of 18" in printed
    run("predict", tmp_path / "m", *words, "--out", tmp_path / "all")
    wrong = [words[0], "--regional", words[0], "--out", tmp_path / "wrong"]
    assert "takes connectomes" in run("predict", tmp_path / "m", *wrong, status=2)
    run(
        "predict",
        tmp_path / "m",
        write(tmp_path / "one.csv", "id\nsub-00"),
        *words[1:],
        "--out",
        tmp_path / "one",
    )
    alone, batch = (read_tsv(tmp_path / out / "predictions.tsv") for out in ("one", "all"))
    pd.testing.assert_frame_equal(alone, batch[:1])


def test_graphs_default_to_the_larger_label(run, tmp_path, data):
    run("evaluate", "--graphs", data / "graphs/MUTAG", "--model", "auto", "--cv", "1x3", "--out", tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_text())["positive"] == "1"


@pytest.mark.filterwarnings("error")
def test_demo_runs_without_warnings(run, tmp_path):
    printed = run("demo", "--out", tmp_path)
    assert "simulated" in printed
    assert printed.count("$ eigenbrain") == 6
    for results in tmp_path.glob("*/results"):
        assert 0.6 < json.loads((results / "metrics.json").read_text())["models"]["auto"]["auc"] < 0.95
        assert "Simulated" in (results / "report.html").read_text(encoding="utf-8")
        assert (results / "figures/brain.svg").exists()
