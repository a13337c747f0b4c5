"""The published methods on the public cohorts."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import read_tsv
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from eigenbrain import Cohort, evaluate, make_model, train


@pytest.fixture(scope="module")
def pet(data):
    return Cohort.read(data / "pet_alzheimer/participants.csv", regional=data / "pet_alzheimer/regional.csv")


def test_published_glrt_matches_the_articles_program(data, pet):
    result = evaluate(pet, "Group", positive="AD", models="glrt-published", cv="loo")
    expected = pd.read_csv(data / "pet_alzheimer/expected_glrt.csv", index_col=0).iloc[:, 0]
    assert (
        np.abs(result.predictions.score.to_numpy() - expected[result.predictions.participant_id]).max() < 1e-6
    )
    assert result.headline_metrics["confusion"] == {"AD": {"AD": 51, "nAD": 11}, "nAD": {"AD": 11, "nAD": 56}}


@pytest.mark.filterwarnings("ignore::eigenbrain.EigenbrainWarning")
def test_region_order_changes_nothing_when_the_graph_falls_apart(pet):
    model, labels = make_model("glrt-published", "regional", {"alpha": (0, 0, 1, 0, 0)}), pet.column("Group")
    first, second = (
        cross_val_predict(model, pet.data[:, order], labels, cv=LeaveOneOut(), method="decision_function")
        for order in (np.arange(116), np.random.default_rng(0).permutation(116))
    )
    assert np.abs(first - second).max() < 1e-4
    assert np.array_equal(first > 0, second > 0)


def test_imaging_adds_to_age_with_the_known_pattern(pet):
    result = evaluate(pet, "Group", positive="AD", models="auto", covariates="Age,Sex")
    assert result.headline_metrics["imaging_adds"]
    strongest = " ".join(result.pattern.query("feature == 'mean'").nsmallest(10, "change").region)
    assert all(region in strongest for region in ("Angular", "Parietal_Inf", "Cingulum_Post"))


def test_scans_give_the_table_and_a_model_that_travels(data, pet, tmp_path):
    folder = data / "pet_alzheimer"
    pattern, atlas = folder / "scans/smw{id}.hdr", data / "atlases/aal116/ROI_MNI_V4.nii"
    scans = Cohort.read(folder / "participants_with_scans.csv", images=pattern, atlas=atlas)
    assert np.allclose(
        scans.data, pet.data[[list(pet.ids).index(name) for name in scans.ids]], rtol=1e-5, atol=0
    )
    model = train(scans, "Group", positive="AD", out=tmp_path / "model")
    (tmp_path / "one.csv").write_text(f"id\n{scans.ids[3]}")
    command = [
        sys.executable,
        "-m",
        "eigenbrain",
        "predict",
        "model",
        "one.csv",
        "--images",
        pattern,
        "--out",
        "o",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert read_tsv(tmp_path / "o/predictions.tsv").probability_AD[0] == pytest.approx(
        model.predict_proba(scans)[3, 0], abs=1e-9
    )
    from_table = train(pet, "Group", positive="AD")
    assert np.allclose(from_table.predict_proba(scans), from_table.predict_proba(scans.data))


def test_entropy_kernel_on_development(data):
    folder = data / "fmri_development"
    cohort = Cohort.read(folder / "participants.tsv", connectomes=folder / "connectomes/{id}.npy")
    assert (
        evaluate(cohort, "group", positive="child", models="entropy-kernel").headline_metrics["auc"] >= 0.93
    )


def test_each_autism_site_is_held_out(data):
    folder = data / "fmri_autism"
    cohort = Cohort.read(folder / "participants.tsv", timeseries=folder / "timeseries/{id}.npy")
    result = evaluate(cohort, "diagnosis", positive="autism", models="auto", site="site", cv="site")
    assert sum("auc" in own for own in result.headline_metrics["held_out_sites"]["by_site"].values()) == 20
    assert result.headline_metrics["imaging_adds"]
