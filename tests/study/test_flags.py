from dataclasses import replace

import numpy as np
import pytest
from helpers import cohort_of, simulated

from eigenbrain import Cohort, InputError, load_model, predict, train
from eigenbrain.features.standardising import standardised
from eigenbrain.maps.likeness import left_out
from eigenbrain.simulate import simulate_connectomes
from eigenbrain.study.trained import model as trained

N_REGIONS = 40
N_NEW = 200
PROFILE = np.random.default_rng(0).uniform(0.6, 1.4, N_REGIONS)


def regional(n_subjects, seed):
    """Simulated means, and variances with heavy tails."""
    generator = np.random.default_rng(seed)
    means = PROFILE + generator.normal(0, 0.06, (n_subjects, N_REGIONS))
    means[1::2, :8] -= 0.08
    variances = 0.02 * PROFILE[::-1] * generator.lognormal(0, 0.4, means.shape)
    return np.stack([means, variances], axis=2)


def people(n_subjects, seed):
    ages = np.random.default_rng(seed).normal(70, 8, n_subjects).round()
    return {"group": np.resize(["control", "patient"], n_subjects), "age": ages}


def fitted(cohort, **options):
    return train(cohort, "group", positive="patient", jobs=1, **options)


def share_flagged(model, cohort, word=""):
    return np.mean([any(word in flag for flag in flags) for flags in predict(model, cohort).flags])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("flags") / "model"
    fitted(Cohort.from_arrays(regional(80, 1), people(80, 1)), covariates="age", regress=True, out=path)
    return load_model(path)


def one_cell(value):
    def change(values):
        values[np.arange(N_NEW), np.arange(N_NEW) % N_REGIONS, 0] = value
        return values

    return change


MISTAKES = {
    "code": (one_cell(-999), "missing values"),
    "huge": (one_cell(35), "extreme value in region"),
    "empty": (lambda values: values * [np.nan, 1], "missing values"),
    "reordered": (lambda values: values[:, ::-1], "check their order and sign"),
    "inverted": (lambda values: values * [-1, 1] + [2, 0], "check their order and sign"),
    "units": (lambda values: values * 10, "unlike the training set"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_each_mistake_is_flagged_by_name(model, mistake):
    change, word = MISTAKES[mistake]
    assert share_flagged(model, Cohort.from_arrays(change(regional(N_NEW, 2)), people(N_NEW, 2)), word) > 0.98


@pytest.mark.parametrize("n_trained", [20, 80])
def test_few_ordinary_subjects_are_flagged(n_trained):
    new = Cohort.from_arrays(regional(N_NEW, 99), people(N_NEW, 99))
    cohorts = [Cohort.from_arrays(regional(n_trained, seed), people(n_trained, seed)) for seed in range(5)]
    assert np.mean([share_flagged(fitted(cohort, model="logistic"), new) for cohort in cohorts]) <= 0.05


def test_gaps_like_those_of_training_are_not_flagged():
    values = regional(100 + N_NEW, 3)
    values[np.random.default_rng(0).random(values.shape) < 0.01] = np.nan
    model = fitted(Cohort.from_arrays(values[:100], people(100, 1)), model="logistic")
    assert share_flagged(model, Cohort.from_arrays(values[100:])) <= 0.05
    assert share_flagged(model, Cohort.from_arrays(values[100:] * [1, np.nan])) == 1


@pytest.mark.parametrize(
    "options",
    [{"covariates": "age", "regress": True}, {"with_": "age"}, {"covariates": "age", "model": "covariates"}],
)
def test_age_in_months_is_flagged(options):
    model = fitted(Cohort.from_arrays(regional(40, 1), people(40, 1)), **options)
    new = Cohort.from_arrays(regional(20, 2), {"age": 12 * people(20, 2)["age"]})
    assert share_flagged(model, new, "far outside the training range") == 1


def test_reordered_connectomes_are_flagged_under_their_inputs_name():
    matrices = simulate_connectomes(160, 20).data
    inputs = {"pet": regional(160, 1), "fmri": matrices}
    cohort = Cohort.from_arrays(inputs, people(160, 1))
    model = fitted(cohort.take(np.arange(60)))
    assert share_flagged(model, cohort.take(np.arange(60, 160))) <= 0.05

    order = np.random.default_rng(0).permutation(20)
    turned = matrices[60:, order][:, :, order]
    turned[0] = np.nan
    flags = predict(model, Cohort.from_arrays({"pet": inputs["pet"][60:], "fmri": turned})).flags
    assert flags[0] == []  # To lack an input is no fault.
    assert all(row[-1].startswith("fmri: regions unlike the training mean") for row in flags[1:])


def test_a_voxel_model_flags_cropped_scans_and_says_when_it_has_no_voxels():
    scans, labels = simulated("voxels", 60)
    model = fitted(cohort_of(scans, {"group": labels}))
    new, _ = simulated("voxels", 20, seed=1)
    voxels = new.voxels.copy()
    voxels[0, ::4] = np.nan
    prediction = predict(model, cohort_of(replace(new, voxels=voxels), None))
    assert prediction.flags == [["poor coverage (75% of voxels)"]] + [[]] * 19
    assert not any("no voxels" in note for note in prediction.notes)
    table = Cohort.from_arrays(new.values, regions=new.description.regions, features=("mean", "sd"))
    assert any("no voxels" in note for note in predict(model, table).notes)


def test_left_out_figures_equal_those_of_really_leaving_out():
    measured = Cohort.from_arrays(regional(15, 0)).only_input
    vectors = measured.vectors()
    found = left_out(measured, vectors, standardised(vectors))
    for row in range(15):
        others = np.delete(vectors, row, axis=0)
        z = (vectors[row] - others.mean(0)) / others.std(0, ddof=1)
        assert found.largest_z[row] == pytest.approx(np.abs(z).max(), rel=1e-4)
        assert found.correlations[row, 1] == pytest.approx(
            np.corrcoef(vectors[row, 1::2], others.mean(0)[1::2])[0, 1]
        )


def test_the_size_of_a_batch_changes_nothing(model, monkeypatch):
    values = regional(7, 5)
    values[3, 2, 0] = 50
    cohort = Cohort.from_arrays(values, people(7, 5))
    whole = predict(model, cohort)
    monkeypatch.setattr(trained, "_VALUES_A_BATCH", 2 * values[0].size)
    batched = predict(model, cohort)
    assert batched.flags == whole.flags
    assert np.allclose(batched.predictions.score, whole.predictions.score)
    assert np.allclose(batched.deviations.graph_z, whole.deviations.graph_z)
    assert np.allclose(model.predict_proba(cohort)[:, 1], whole.predictions.probability_patient)


def test_a_flag_names_the_one_feature_that_is_unlike_training(model):
    values = regional(4, 2)
    values[..., 1] = 0.02 * PROFILE
    for flags in predict(model, Cohort.from_arrays(values, people(4, 2))).flags:
        assert f"({next(iter(model.imaging.values())).features[1]}: r = " in flags[0]
        assert "voxel size" in flags[0]


def test_a_missing_column_is_asked_for_with_the_reason(model):
    with pytest.raises(InputError, match="adjusts each scan for age"):
        predict(model, Cohort.from_arrays(regional(4, 2)))
