"""Prevalence, thresholds, predictive values, calibration and net benefit."""

import numpy as np
import pytest
from helpers import simulated, simulated_cohort
from scipy import optimize, stats
from scipy.special import expit, logit
from sklearn import metrics as peer
from sklearn.linear_model import LogisticRegression

from eigenbrain import Cohort, InputError, evaluate, load_model, predict, train
from eigenbrain.options.plan import Plan
from eigenbrain.study.design.design import make_design
from eigenbrain.study.design.units import fixed_held_out
from eigenbrain.study.metrics.tables import measure_model

OUTCOME = {"label": "group", "positive": "patient", "jobs": 1}


def study(cohort, **options):
    return evaluate(cohort, **OUTCOME | {"models": "auto", "cv": "2x4"} | options)


@pytest.mark.parametrize("positive", ["patient", "control"])
@pytest.mark.parametrize("aim", ["sensitivity", "specificity"])
def test_a_saved_threshold_meets_its_aim_on_new_subjects(tmp_path, aim, positive):
    cohort = simulated_cohort(subjects=600, effect=0.6)
    train(cohort, **OUTCOME | {"positive": positive}, threshold=f"{aim}=0.9", out=tmp_path / "model")
    new = simulated_cohort(subjects=1000, effect=0.6, seed=1)
    model = load_model(tmp_path / "model")
    called = model.predict(new)
    aimed = (new.column("group") == positive) == (aim == "sensitivity")
    assert np.mean(called[aimed] == new.column("group")[aimed]) == pytest.approx(0.9, abs=0.05)
    assert list(predict(model, new.take(np.arange(20))).predictions.predicted) == list(called[:20])


def test_a_fold_has_the_threshold_that_its_training_set_alone_gives():
    X, y = simulated("regional", 80, effect=0.8)
    other, _ = simulated("regional", 80, effect=0.5, seed=1)
    other[::5] = np.nan
    cohort = Cohort.from_arrays({"a": X, "b": other}, {"group": y, "split": ["train"] * 50 + ["test"] * 30})
    options = {"threshold": "sensitivity=0.9", "prevalence": 0.1}
    table = study(cohort, cv="column:split", **options).predictions
    model = train(cohort.take(np.arange(50)), **OUTCOME, **options)
    assert list(table.predicted) == list(model.predict(cohort.take(np.arange(50, 80))))
    assert (table.probability_patient[table.predicted == "patient"] < 0.5).any()


@pytest.mark.parametrize("positive", ["patient", "control"])
def test_a_plain_threshold_is_a_probability_of_the_positive_class(positive):
    result = study(simulated_cohort(subjects=40, effect=1), positive=positive, threshold=0.2)
    table = result.predictions
    assert np.array_equal(table.predicted == positive, table[f"probability_{positive}"] >= 0.2)
    sensitivity = np.mean(table.predicted[table.label == positive] == positive)
    assert result.headline_metrics["sensitivity"] == pytest.approx(sensitivity)
    assert f"called {positive} from a probability of 0.2" in str(result)


def test_an_aim_that_too_few_patients_cannot_set_is_said():
    model = train(simulated_cohort(), **OUTCOME, threshold="sensitivity=0.99")
    assert "15 persons of the class patient are too few" in " ".join(model.cohort_notes)


@pytest.mark.parametrize("model", ["auto", "glrt-published"])
def test_prevalence_moves_the_odds_by_bayes_rule_and_no_ranking(model):
    cohort = simulated_cohort(subjects=40, effect=1)
    even = study(cohort, models=model, prevalence=0.5)
    rare = study(cohort, models=model, prevalence=0.1)
    shifts = logit(rare.predictions.probability_patient) - logit(even.predictions.probability_patient)
    assert np.allclose(shifts, logit(0.1))
    assert rare.headline_metrics["auc"] == pytest.approx(even.headline_metrics["auc"])
    assert "a population with 10% patient" in str(rare)


@pytest.mark.parametrize("prevalence", [None, 0.2])
def test_predictive_values_calibration_and_net_benefit(prevalence):
    result = study(simulated_cohort(subjects=61, effect=1), prevalence=prevalence)
    table = result.predictions
    is_ill = table.label == "patient"
    called = table.predicted == "patient"
    share = prevalence or is_ill.mean()
    weights = np.where(is_ill, share / is_ill.sum(), (1 - share) / (~is_ill).sum())
    log_odds = logit(table.probability_patient.to_numpy())
    fit = LogisticRegression(C=np.inf, tol=1e-10).fit(log_odds[:, None], is_ill, weights)
    expected = {
        "ppv": peer.precision_score(is_ill, called, sample_weight=weights),
        "npv": peer.precision_score(~is_ill, ~called, sample_weight=weights),
        "brier": peer.brier_score_loss(is_ill, table.probability_patient, sample_weight=weights),
        "calibration_slope": fit.coef_[0, 0],
        "calibration_intercept": optimize.brentq(
            lambda shift: weights @ expit(log_odds + shift) - share, -9, 9
        ),
    }
    metrics = result.headline_metrics
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, abs=1e-5)
    for name, value in expected.items():
        assert metrics["intervals"][name][0] < value < metrics["intervals"][name][1]
    curve = metrics["decision_curve"]
    point = curve["thresholds"].index(0.2)
    treated = table.probability_patient >= 0.2
    net_benefit = weights @ (treated & is_ill) - weights @ (treated & ~is_ill) / 4
    assert curve["net_benefit"][point] == pytest.approx(net_benefit)
    assert curve["treat_all"][point] == pytest.approx(share - (1 - share) / 4)


def test_a_fixed_model_has_the_textbook_intervals():
    generator = np.random.default_rng(0)
    is_ill = np.arange(400) % 2
    log_odds = generator.normal(2 * is_ill - 1, np.sqrt(2))
    cohort = Cohort.from_arrays(generator.normal(size=(400, 3)), {"ill": is_ill})
    design = make_design(cohort, Plan(label="ill", positive=1))
    scores = np.column_stack([-log_odds, log_odds])
    held_out = fixed_held_out(design, scores=scores, estimates=expit(2 * scores), guesses=scores[:, 1:] > 0)
    intervals = measure_model(held_out, design.outcome).summary["intervals"]
    wilson = stats.binomtest(int((log_odds[is_ill == 1] > 0).sum()), 200).proportion_ci(method="wilson")
    assert intervals["sensitivity"] == pytest.approx(tuple(wilson), abs=0.006)
    wins = log_odds[is_ill == 1, None] > log_odds[is_ill == 0]
    delong = np.sqrt((wins.mean(0).var(ddof=1) + wins.mean(1).var(ddof=1)) / 200)
    assert np.ptp(intervals["auc"]) == pytest.approx(2 * 1.96 * delong, rel=0.07)
    # The stated odds are twice too bold.
    assert intervals["calibration_slope"][0] < 0.5 < intervals["calibration_slope"][1] < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prevalence": 10}, "0.1 for 10%"),
        ({"prevalence": float("nan")}, "between 0 and 1"),
        ({"threshold": "sensitivity=90"}, "between 0 and 1"),
        ({"threshold": "recall=0.9"}, "specificity=0.9"),
        ({"prevalence": 0.1, "settings": {"auto": {"priors": "equal"}}}, "both state"),
        ({"threshold": 0.3, "label": "stage", "positive": None}, "need two classes"),
        ({"prevalence": 0.3, "label": None, "positive": None, "target": "stage"}, "is for classes"),
    ],
)
def test_senseless_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        study(simulated_cohort(stage=np.arange(30) % 3), **options)
