import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from eigenbrain import Cohort, predict, train
from eigenbrain.maps.norms import fit_norms
from eigenbrain.simulate import simulate_connectomes

N_REGIONS = 24
TEMPOROPARIETAL = re.compile("Angular|Parietal|SupraMarginal|Precuneus|Cingulum_Post|Temporal_(Inf|Mid|Sup)")


def thickness(n_subjects, seed):
    """Simulated values that fall with age and differ by sex. Patients have lost more in three regions."""
    generator = np.random.default_rng(seed)
    sheet = {
        "group": np.resize(["control", "patient"], n_subjects),
        "age": generator.uniform(50, 90, n_subjects),
        "sex": generator.choice(["F", "M"], n_subjects),
    }
    level = 3.5 - 0.02 * sheet["age"] + 0.2 * (sheet["sex"] == "M") + generator.normal(0, 0.1, n_subjects)
    values = level[:, None] + generator.normal(0, 0.05, (n_subjects, N_REGIONS))
    values[1::2, :3] -= 0.3
    return values, sheet


def as_matrix(deviations, column):
    return deviations[column].to_numpy().reshape(deviations.participant_id.nunique(), -1)


@pytest.fixture(scope="module")
def model():
    return train(
        Cohort.from_arrays(*thickness(200, 0)), "group", positive="patient", model="logistic", jobs=1
    )


@pytest.mark.parametrize("given", [("age", "sex"), ("sex",), ()])
def test_a_twentieth_of_new_controls_regions_pass_the_limit_whatever_is_known(model, given):
    values, sheet = thickness(1200, 1)
    prediction = predict(model, Cohort.from_arrays(values, {name: sheet[name] for name in ("group", *given)}))
    for column in ("z", "graph_z"):
        controls = as_matrix(prediction.deviations, column)[::2]
        assert controls.std() == pytest.approx(1, abs=0.12)
        assert np.mean(np.abs(controls) > 1.96) < 0.075
    assert any("do not allow" in note for note in prediction.notes) == (len(given) < 2)


def test_deviations_follow_the_disease_and_neither_age_nor_sex(model):
    values, sheet = thickness(600, 2)
    deviations = predict(model, Cohort.from_arrays(values, sheet)).deviations
    assert list(deviations) == ["participant_id", "input", "region", "z", "graph_z"]
    z = as_matrix(deviations, "z")
    assert z[1::2, :3].mean() == pytest.approx(-0.3 / np.hypot(0.1, 0.05), rel=0.15)
    assert abs(np.corrcoef(z[:, 5], sheet["age"])[0, 1]) < 0.25
    assert abs(np.corrcoef(z[:, 5], sheet["sex"] == "M")[0, 1]) < 0.25
    # The graph explains what all regions share, so a local loss stands out more.
    is_ill = sheet["group"] == "patient"
    graph_z = as_matrix(deviations, "graph_z")
    assert roc_auc_score(is_ill, (graph_z**2).mean(1)) > roc_auc_score(is_ill, (z**2).mean(1)) + 0.05


def test_graph_residuals_follow_their_formula_in_any_units():
    values = np.random.default_rng(0).normal(size=(50, 10)).cumsum(1)
    no_terms = np.empty((50, 0))
    signals = (values - values.mean(0)) / values.std(0)
    squares = ((signals[:, :, None] - signals[:, None]) ** 2).sum(0)
    graph = np.exp(-squares / np.quantile(squares[np.triu_indices(10, 1)], 0.1)) - np.eye(10)
    degrees = graph.sum(1)
    modes = np.linalg.eigh(np.eye(10) - graph / np.sqrt(np.outer(degrees, degrees)))[1][:, :5]
    expected = signals @ (np.eye(10) - modes @ np.diag(1 - np.arange(5) / 5) @ modes.T)
    scaled = (values * np.logspace(0, 4, 10))[..., None]
    norms = fit_norms(scaled, no_terms, np.arange(50))
    assert np.allclose(norms.residuals(scaled, no_terms)[:, 1, :, 0], expected)


def test_a_connectome_deviates_in_the_region_whose_connections_changed():
    simulated = simulate_connectomes(70, 20, effect=0)
    model = train(
        Cohort.from_arrays(simulated.data[:60], {"group": simulated.labels[:60]}), "group", positive="patient"
    )
    new = simulated.data[60:].copy()
    others = np.arange(20) != 7
    new[:, 7, others] = new[:, others, 7] = new[:, 7, others] - 0.3
    new[0, 2] = new[0, :, 2] = np.nan
    deviations = predict(model, Cohort.from_arrays(new)).deviations
    assert len(deviations) == 10 * 20 - 1
    assert set(deviations.loc[deviations.groupby("participant_id").z.idxmin()].region) == {"region 8"}


def test_norms_are_of_the_named_controls_or_of_everyone():
    values, sheet = thickness(60, 0)
    cohort = Cohort.from_arrays(values, sheet | {"kind": np.resize(["a", "b", "b", "c"], 60)})
    assert predict(train(cohort, "kind", model="logistic"), cohort).deviations.empty
    assert train(cohort, "kind", controls="b", model="logistic").parts["regional"].norms.n_persons == 30
    assert train(cohort, target="age").parts["regional"].norms.n_persons == 60


def test_held_out_pet_patients_show_their_temporoparietal_loss(data):
    folder = data / "pet_alzheimer"
    cohort = Cohort.read(folder / "participants.csv", regional=folder / "regional.csv")
    folds = cohort.sheet.numbers("fold") % 3
    predictions = []
    for fold in range(3):
        model = train(cohort.take(np.flatnonzero(folds != fold)), "Group", positive="AD", jobs=1)
        predictions.append(predict(model, cohort.take(np.flatnonzero(folds == fold))))
    deviations = pd.concat([each.deviations for each in predictions])
    is_patient = deviations.participant_id.str.startswith("AD")
    strongest = deviations[is_patient].groupby("region").z.mean().sort_values(key=abs).tail(6)
    assert all(map(TEMPOROPARIETAL.match, strongest.index))
    assert (strongest < 0).all()
    assert (deviations[~is_patient][["z", "graph_z"]].abs() > 1.96).mean().between(0.035, 0.075).all()

    reasons = [
        reason
        for each in predictions
        for called, row_reasons in zip(each.predictions.predicted, each.reasons)
        for reason in row_reasons
        if called == "AD"
    ]
    assert np.mean([bool(TEMPOROPARIETAL.match(name)) and z < 0 for name, z in reasons]) > 0.6
    assert np.mean([name.startswith(("Vermis", "Cerebelum")) for name, _ in reasons]) < 0.02


def test_an_age_that_cannot_be_used_stops_nothing_and_is_not_claimed(model):
    values, sheet = thickness(40, 3)
    with_text = Cohort.from_arrays(values, sheet | {"age": ["unsure", *sheet["age"][1:]]})
    assert any("does not give age" in note for note in predict(model, with_text).notes)
    sheet["age"][::2] = np.nan
    assert list(train(Cohort.from_arrays(values, sheet), "group", positive="patient").terms) == ["sex"]
