"""Several inputs, numbers and stages on the command line."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from helpers import read_tsv, save_image, sheet

from eigenbrain import load_model
from eigenbrain.simulate import simulate_atlas, simulate_regional, simulate_scan, simulate_series

IDS = [f"s{n:02}" for n in range(30)]
INPUTS = ["--timeseries", "a=a/{id}.npy", "--timeseries", "b=b/{id}.npy", "--regional", "mri=mri.csv"]
QUICK = ["--model", "auto", "--cv", "1x3"]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    """Two sets of series, of which one subject lacks the second, and a table."""
    monkeypatch.chdir(tmp_path)
    stages = ("mild", "moderate", "advanced")
    for seed, folder in enumerate("ab"):
        (tmp_path / folder).mkdir()
        for row, series in enumerate(simulate_series(30, 6 + seed, 80, 3, stages, seed).data[: 30 - seed]):
            np.save(f"{folder}/{IDS[row]}.npy", series[row:])
    regional = simulate_regional(30, 10, 1, 4, stages)
    pd.DataFrame(regional.data[..., 0], pd.Index(IDS, name="participant_id")).add_prefix("r").to_csv(
        "mri.csv"
    )
    mmse = 28 - 5 * (np.arange(30) % 3) + np.arange(30) % 4
    pd.DataFrame(sheet(*IDS, stage=regional.labels, mmse=mmse, age=60 + np.arange(30) % 7)).to_csv(
        "p.csv", index=False
    )


@pytest.mark.parametrize(
    "outcome", [["--target", "mmse"], ["--label", "stage", "--order", "mild,moderate,advanced"]], ids=" ".join
)
def test_every_command_takes_named_inputs(run, tmp_path, outcome):
    study = ["p.csv", *INPUTS, "--connectivity", "b=partial", "--with", "age", *outcome]
    assert "No problems" in run("check", *study)
    run("evaluate", *study, *QUICK, "--out", "first")
    metrics = json.loads((tmp_path / "first/metrics.json").read_text())
    assert set(metrics["models"]["auto"]["inputs"]) == {"a", "b", "mri", "with"}
    assert [metrics["settings"]["inputs"][name].get("connectivity") for name in "ab"] == [None, "partial"]
    run(*shlex.split(metrics["command"])[1:], "--no-report")
    assert read_tsv("results/predictions.tsv").equals(read_tsv("first/predictions.tsv"))
    run("train", *study, "--out", "model")
    run("predict", "model", "p.csv", *INPUTS, "--out", "all")
    run("predict", "model", "p.csv", "--regional", "mri.csv", "--out", "one")
    column = "predicted" if "--target" in outcome else "score"
    whole, part = (read_tsv(f"{out}/predictions.tsv")[column] for out in ("all", "one"))
    assert 0.7 < np.corrcoef(whole, part)[0, 1] < 1


def test_extracted_inputs_give_the_same_predictions(run):
    command = shlex.split(run("extract", "p.csv", *INPUTS, "--out", "x").splitlines()[-1])
    run(*command[1:], "--target", "mmse", *QUICK, "--no-report", "--out", "again")
    run("evaluate", "p.csv", *INPUTS, "--target", "mmse", *QUICK, "--no-report", "--out", "direct")
    pd.testing.assert_frame_equal(*(read_tsv(f"{out}/predictions.tsv") for out in ("again", "direct")))


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["--timeseries", "a/{id}.npy"] * 3, "--timeseries is given 3 times without a name"),
        ([*INPUTS, "--timeseries", "a=b/{id}.npy"], "2 times for the input a"),
        ([*INPUTS, "--connectomes", "a=b/{id}.npy"], "Two inputs are called a"),
        ([*INPUTS, "--tr", "1", "--tr", "2"], "--tr NAME="),
        ([*INPUTS, "--tr", "c=2"], "The inputs are"),
        ([*INPUTS, "--tr", "mri=2"], "does not apply to --regional"),
        ([*INPUTS, "--tr", "two"], "Give a number"),
        ([*INPUTS, "--model", "best"], "no model 'best'"),
        ([*INPUTS, "--set", "auto.colour=1"], "no parameter colour"),
        (["--regional", "mri.csv", "--model", "tangent"], "does not take regional"),
        (["--regional", "mri.csv", "--label", "stage", "--set", "auto.noise=-1"], "noise cannot be"),
    ],
)
def test_check_refuses_doubtful_options(run, words, named):
    assert named in run("check", "p.csv", *words, status=2)


def test_a_path_that_holds_an_equals_sign_is_a_path(run, tmp_path):
    (tmp_path / "a").rename("atlas=aal")
    assert "Read 30 scans" in run("check", "p.csv", "--timeseries", "atlas=aal/{id}.npy")


def test_an_unnamed_option_serves_only_the_inputs_that_it_fits(run, tmp_path):
    atlas, affine = simulate_atlas(6, 12)
    save_image("atlas.nii", atlas, affine)
    generator = np.random.default_rng(0)
    for seed, name in enumerate(IDS):
        save_image(f"{name}_fdg.nii", simulate_scan(atlas, generator.normal(1, 0.1, 6), seed), affine)
        save_image(
            f"{name}_rest.nii", generator.normal(100, 1, (*atlas.shape, 40)).astype(np.float32), affine
        )
    inputs = ["p.csv", "--images", "pet={id}_fdg.nii", "--regional", "mri.csv", "--atlas", "atlas.nii"]
    shared = ["--images", "bold={id}_rest.nii", "--reference", "1,2", "--connectivity", "partial"]
    run("evaluate", *inputs, *shared, "--target", "mmse", *QUICK, "--no-report", "--out", "first")
    run(*shlex.split(json.loads((tmp_path / "first/metrics.json").read_text())["command"])[1:], "--no-report")
    assert read_tsv("results/predictions.tsv").equals(read_tsv("first/predictions.tsv"))
    run("train", *inputs, *shared, "--target", "mmse", "--out", "model")
    imaging = load_model("model").imaging
    assert (imaging["pet"].scaling, imaging["bold"].connectivity, imaging["regional"].atlas) == (
        "reference",
        "partial",
        None,
    )
    idle = ["--images", "again={id}_fdg.nii", "--low-pass", "0.1"]
    assert "--low-pass fits none of the inputs" in run("check", *inputs, *idle, status=2)
