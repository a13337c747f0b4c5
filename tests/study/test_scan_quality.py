"""How subjects were scanned, and what their scans lack, must neither pose as an effect nor hide one."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from eigenbrain import Cohort, InputError, connectivity, evaluate, load_model, train
from eigenbrain.data.atlas import VoxelGrid
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Voxels
from eigenbrain.features.shortening import frames_per_sample, shortened
from eigenbrain.options.plan import Plan
from eigenbrain.simulate import simulate_connectomes, simulate_regional, simulate_series
from eigenbrain.study.design.design import make_design

PATIENTS = np.arange(80) % 2 == 1


def auc(cohort):
    return evaluate(cohort, "ill", positive=True, models="auto", cv="1x5", jobs=1).headline_metrics["auc"]


def cut_to(lengths, effect, seed, persistence=0.0):
    series = lfilter([1], [1, -persistence], simulate_series(80, 20, 300, effect, seed=seed).data, axis=1)
    frames = np.where(PATIENTS, *lengths)
    matrices = np.array([connectivity(own[:count]) for own, count in zip(series, frames)])
    return Cohort.from_arrays(matrices, {"ill": PATIENTS}, frames=frames)


@pytest.mark.parametrize("lengths", [(199, 200), (150, 200), (100, 300)])
def test_a_real_effect_survives_a_difference_in_length(lengths):
    assert auc(cut_to(lengths, effect=2, seed=0)) > 0.95


@pytest.mark.parametrize("persistence", [0, 0.8])
@pytest.mark.parametrize("lengths", [(100, 300), (40, 300)])
def test_length_alone_gives_chance(lengths, persistence):
    aucs = [auc(cut_to(lengths, effect=0, seed=seed, persistence=persistence)) for seed in range(6)]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.08)


def test_length_does_not_predict_a_number_that_goes_with_it():
    def r(seed):
        cohort = cut_to((40, 300), effect=0, seed=seed)
        age = PATIENTS + np.random.default_rng(seed).normal(0, 0.2, 80)
        cohort = Cohort.from_arrays(cohort.data, {"age": age}, frames=cohort.frames)
        return evaluate(cohort, target="age", models="auto", cv="1x5", jobs=1).headline_metrics["r"]

    assert np.mean([r(seed) for seed in range(6)]) < 0.1


@pytest.mark.parametrize("measure", ["correlation", "partial", "covariance"])
def test_a_shortened_connectome_is_like_that_of_the_shortened_series(measure):
    cohort = simulate_series(200, 10, 120).data
    whole = np.array([connectivity(series, measure) for series in cohort])
    real = np.array([connectivity(series[:30], measure) for series in cohort])
    options = {"n_frames": 120, "per_sample": 1}
    ours = np.array([shortened(each, measure, n_kept=30, seed=n, **options) for n, each in enumerate(whole)])
    assert (ours - whole).std() == pytest.approx((real - whole).std(), rel=0.04)
    assert np.allclose(shortened(whole[0], measure, n_kept=120, seed=0, **options), whole[0])


@pytest.mark.parametrize("persistence", [0, 0.8])
def test_dependence_between_frames_is_estimated_from_the_matrices(persistence):
    cohort = cut_to((60, 300), effect=0, seed=0, persistence=persistence)
    bartlett = (1 + persistence**2) / (1 - persistence**2)
    assert 0.8 < frames_per_sample(cohort.data, cohort.frames, "correlation") / bartlett < 1.5


def lacking_in_patients(kind, seed):
    """No effect, and a region that most patients lack."""
    simulate = simulate_regional if kind == "regional" else simulate_connectomes
    values = simulate(80, 20, effect=0, seed=seed).data
    rows = np.flatnonzero(PATIENTS)[:32]
    values[rows, 3] = np.nan
    if kind == "connectomes":
        values[rows, :, 3] = np.nan
    return Cohort.from_arrays(values, {"ill": PATIENTS})


@pytest.mark.parametrize("kind", ["regional", "connectomes"])
def test_a_region_that_most_patients_lack_gives_chance(kind):
    assert np.mean([auc(lacking_in_patients(kind, seed)) for seed in range(6)]) == pytest.approx(
        0.5, abs=0.08
    )


@pytest.mark.parametrize("kind", ["regional", "connectomes"])
def test_a_saved_model_keeps_its_own_regions(tmp_path, kind):
    cohort = lacking_in_patients(kind, seed=0)
    assert "region 4" in " ".join(train(cohort, "ill", positive=True, out=tmp_path / "model").cohort_notes)
    model = load_model(tmp_path / "model")
    whole = (simulate_regional if kind == "regional" else simulate_connectomes)(80, 20, effect=0).data
    assert np.allclose(model.predict_proba(whole), model.predict_proba(cohort))
    assert np.allclose(model.predict_proba(Cohort.from_arrays(whole)), model.predict_proba(cohort))


def with_gaps(rates):
    values = simulate_regional(80, 20, effect=2).data
    values[np.random.default_rng(0).random(values.shape) < np.where(PATIENTS, *rates)[:, None, None]] = np.nan
    return Cohort.from_arrays(values, {"ill": PATIENTS})


def test_gaps_everywhere_cost_nothing_unless_they_go_with_the_outcome():
    assert auc(with_gaps((0.15, 0.15))) > 0.9
    with pytest.raises(InputError, match="gaps go with the outcome"):
        auc(with_gaps((0.4, 0.02)))


def test_voxels_that_many_subjects_lack_are_set_aside_in_new_subjects_too():
    cohort = lacking_in_patients("regional", seed=0)
    voxels = np.random.default_rng(0).random((80, 27))
    voxels[PATIENTS, :3] = np.nan
    grid = VoxelGrid(np.ones((3, 3, 3), dtype=bool), np.eye(4))
    description = Description("voxels", cohort.regions, features=("1", "2"), grid=grid)
    scans = Voxels(values=cohort.data, voxels=voxels, description=description)
    design = make_design(replace(cohort, inputs={"images": scans}), Plan(label="ill", positive=True))
    assert np.array_equal(design.inputs["images"].voxels, voxels[:, 3:])
    assert np.array_equal(scans.aligned_to(design.inputs["images"].description, []).voxels, voxels[:, 3:])
