"""The models of 3D scans."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest
from helpers import cohort_of, simulated
from scipy.ndimage import gaussian_filter
from sklearn.metrics import roc_auc_score

from eigenbrain import InputError, VoxelClassifier, evaluate, load_model, train
from eigenbrain.data.atlas import VoxelGrid
from eigenbrain.models.estimators.voxel_views import ASYMMETRY, SMOOTHED, voxel_views

DEVIATIONS = "deviations from controls"
SCANS, LABELS = simulated("voxels", 37)
NEW, NEW_LABELS = simulated("voxels", 60, seed=1)
GRID = SCANS.description.grid


def test_smoothing_and_asymmetry_match_a_plain_reference():
    def blur(volume):
        return gaussian_filter(volume, 8 / 2.35482 / 4, mode="constant")

    smoothed = blur(SCANS.voxels[0].reshape(6, 6, 6).astype(float)) / blur(np.ones((6, 6, 6)))
    views = voxel_views(SCANS.voxels, GRID)
    assert np.allclose(views[SMOOTHED][0], smoothed.ravel(), atol=1e-5)
    assert np.allclose(views[ASYMMETRY][0], np.abs(smoothed - smoothed[::-1])[:3].ravel(), atol=1e-5)


def test_background_neither_darkens_its_neighbours_nor_gains_a_value():
    voxels = np.full((1, 216), 2.0)
    voxels[0, :50] = np.nan
    assert np.allclose(voxel_views(voxels, GRID)[SMOOTHED], voxels, equal_nan=True)


@pytest.mark.parametrize("shift", [4, 100])
def test_asymmetry_needs_a_standard_space(shift):
    affine = GRID.affine.copy()
    affine[0, 3] += shift
    assert ASYMMETRY not in voxel_views(SCANS.voxels, VoxelGrid(GRID.mask, affine))


def test_an_effect_that_no_regional_value_shows_is_found():
    def one_sided(seed):
        scans, labels = simulated("voxels", 60, effect=0, seed=seed)
        sides = np.random.default_rng(seed).choice([-1, 1], 60) * (labels == "patient")
        lean = np.linspace(-1, 1, 6).repeat(36)
        return replace(scans, voxels=scans.voxels + 0.1 * sides[:, None] * lean), labels

    model = VoxelClassifier().fit(*one_sided(0))
    new, labels = one_sided(1)
    assert roc_auc_score(labels, model.decision_function(new)) > 0.9
    assert roc_auc_score(labels, model.decision_function(new.values)) < 0.7


@pytest.mark.parametrize(
    ("outcome", "has_norm"),
    [({}, False), ({"controls": "b"}, True), ({"order": "b,a,c"}, True)],
    ids=str,
)
def test_deviations_need_controls(outcome, has_norm):
    scans, labels = simulated("voxels", classes=("b", "a", "c"))
    model = train(cohort_of(scans, {"group": labels}), "group", jobs=1, **outcome)
    assert (DEVIATIONS in model.parts["images"].rule.scorers) == has_norm


@pytest.mark.parametrize("controls", ["control", "patient"])
def test_the_norm_is_that_of_the_named_controls(controls):
    one_side = VoxelClassifier(controls=controls).fit(SCANS, LABELS).rule_.scorers[DEVIATIONS].one_side
    cubes = SCANS.voxels[controls == LABELS].reshape(-1, 3, 2, 3, 2, 3, 2).mean((0, 2, 4, 6))
    assert np.allclose(one_side.mean, cubes.ravel(), atol=1e-6)
    assert (one_side.factors < 0).all() == (controls == "control")


def test_unknown_controls_and_bare_arrays_are_refused():
    with pytest.raises(InputError, match="Choose from control, patient"):
        VoxelClassifier(controls="healthy").fit(SCANS, LABELS)
    with pytest.raises(InputError, match=r"Cohort\.read"):
        VoxelClassifier().fit(SCANS.values, LABELS)


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("auto", {"label": "group", "positive": "patient"}),
        ("voxel-svm", {"label": "group", "positive": "patient"}),
        ("auto", {"target": "score"}),
    ],
    ids=str,
)
def test_a_saved_model_holds_no_image(name, outcome, tmp_path):
    cohort = cohort_of(SCANS, {"group": LABELS, "score": SCANS.values[:, 0, 0]})
    assert train(cohort, model=name, out=tmp_path / "model", jobs=1, **outcome).kept_subjects == 0
    with zipfile.ZipFile(tmp_path / "model") as archive:
        arrays = [np.load(archive.open(part)) for part in archive.namelist() if part.endswith(".npy")]
    assert any(array.size >= 216 for array in arrays)
    by_subject = [array.shape for array in arrays if len(SCANS) in array.shape]
    assert by_subject == [(len(SCANS), 12)]  # The fingerprints: a few sums of regional values.


def test_a_saved_model_scores_regional_values_as_glrt_on_the_means_does(tmp_path):
    cohort = cohort_of(SCANS, {"group": LABELS})
    train(cohort, "group", positive="patient", out=tmp_path / "model", jobs=1)
    means_only = cohort_of(SCANS.values[..., :1], {"group": LABELS})
    expected = train(means_only, "group", positive="patient", model="glrt", jobs=1)
    assert np.allclose(
        load_model(tmp_path / "model").predict_proba(NEW.values), expected.predict_proba(NEW.values[..., :1])
    )


@pytest.mark.parametrize("name", ["auto", "voxel-svm"])
@pytest.mark.parametrize(
    "options", [{"covariates": "cause", "regress": True}, {"site": "cause", "harmonise": True}], ids=str
)
def test_adjustment_reaches_every_member(name, options):
    scans, cause = simulated("voxels", 120, effect=4)
    is_ill = (cause == "patient") ^ (np.arange(120) % 7 == 0)
    cohort = cohort_of(scans, {"ill": is_ill, "cause": cause})
    plain, adjusted = (
        evaluate(cohort, "ill", positive=True, models=name, cv="1x5", jobs=1, **chosen).headline_metrics[
            "auc"
        ]
        for chosen in ({}, options)
    )
    assert plain > 0.75
    assert adjusted < 0.62
