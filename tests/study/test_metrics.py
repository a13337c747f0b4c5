"""Every metric against scikit-learn or SciPy, on the table of predictions."""

from itertools import combinations

import numpy as np
import pytest
from helpers import simulated, simulated_cohort
from scipy import stats
from sklearn import metrics as peer

from eigenbrain import Cohort, evaluate
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.metrics.ranking import auc_draws

QUICK = {"models": "auto", "cv": "2x3", "jobs": 1}
STAGES = ("none", "mild", "severe")


def mean_over(table, columns, metric):
    return np.mean([metric(part) for _, part in table.groupby(columns)])


def assert_matches(metrics, expected):
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
    for name in expected:
        low, high = metrics["intervals"][name]
        assert low < metrics[name] < high


def aged_cohort(n_subjects=60, **columns):
    generator = np.random.default_rng(0)
    age = generator.uniform(20, 80, n_subjects)
    values = generator.normal(size=(n_subjects, 8)) + np.outer(age / 30, np.arange(8) % 2)
    return Cohort.from_arrays(values, {"age": age} | columns)


@pytest.mark.parametrize("positive", ["patient", "control"])
def test_two_classes(positive):
    result = evaluate(simulated_cohort(subjects=41, effect=1), "group", positive=positive, **QUICK)
    table = result.predictions
    actual = table.label == positive
    called = table.predicted == positive
    expected = {
        "auc": mean_over(
            table, ["repeat", "fold"], lambda f: peer.roc_auc_score(f.label == positive, f.score)
        ),
        "balanced_accuracy": peer.balanced_accuracy_score(actual, called),
        "accuracy": peer.accuracy_score(actual, called),
        "sensitivity": peer.recall_score(actual, called),
        "specificity": peer.recall_score(~actual, ~called),
        "f1": peer.f1_score(actual, called),
        "brier": peer.brier_score_loss(actual, table[f"probability_{positive}"]),
    }
    assert_matches(result.headline_metrics, expected)
    assert result.headline_metrics["persons"] == {"control": 21, "patient": 20}
    assert "pairwise_auc" not in result.headline_metrics


def test_several_classes_have_a_macro_average_and_an_auc_for_each_pair():
    X, y = simulated("regional", 45, effect=1.5, classes=("a", "b", "c"))
    result = evaluate(Cohort.from_arrays(X, {"group": y}), "group", **QUICK)
    table = result.predictions
    metrics = result.headline_metrics

    def macro_auc(fold):
        return peer.roc_auc_score(fold.label, fold.filter(like="probability"), multi_class="ovr")

    def pair_auc(first, second):
        pair = table[table.label.isin([first, second])]
        pair = pair.assign(odds=pair[f"probability_{first}"] / pair[f"probability_{second}"])
        return mean_over(pair, ["repeat", "fold"], lambda f: peer.roc_auc_score(f.label == first, f.odds))

    expected = {
        "auc": mean_over(table, ["repeat", "fold"], macro_auc),
        "f1": peer.f1_score(table.label, table.predicted, average="macro"),
    }
    assert_matches(metrics, expected)
    pairs = {f"{first} vs {second}": pair_auc(first, second) for first, second in combinations("abc", 2)}
    assert metrics["pairwise_auc"] == pytest.approx(pairs)
    assert list(metrics["intervals"]["pairwise_auc"]) == ["a vs b", "a vs c", "b vs c"]
    assert list(metrics["per_class"]) == ["a", "b", "c"]
    assert "sensitivity" not in metrics
    assert "score" not in table


def test_ordered_classes():
    X, y = simulated("regional", 60, effect=2, classes=STAGES)
    options = QUICK | {"models": "auto,glrt"}
    result = evaluate(Cohort.from_arrays(X, {"stage": y}), "stage", order=STAGES, **options)
    table = result.predictions.query("model == 'auto'")
    expected = {
        "spearman": mean_over(
            table, "repeat", lambda r: stats.spearmanr(r.label.map(STAGES.index), r.score)[0]
        ),
        "kappa": peer.cohen_kappa_score(table.label, table.predicted, labels=STAGES, weights="quadratic"),
    }
    assert_matches(result.headline_metrics, expected)
    assert list(result.headline_metrics["pairwise_auc"]) == [
        "none vs mild",
        "none vs severe",
        "mild vs severe",
    ]
    [comparison] = result.metrics["comparisons"]
    for name in expected:
        gap = expected[name] - result.metrics["models"]["glrt"][name]
        assert comparison[name]["difference"] == pytest.approx(gap)


def test_a_number():
    result = evaluate(aged_cohort(), target="age", **QUICK)
    table = result.predictions
    errors = table.predicted - table.observed
    expected = {
        "r": mean_over(table, "repeat", lambda r: stats.pearsonr(r.observed, r.predicted)[0]),
        "r2": peer.r2_score(table.observed, table.predicted),
        "mae": peer.mean_absolute_error(table.observed, table.predicted),
        "rmse": mean_over(table, "repeat", lambda r: peer.root_mean_squared_error(r.observed, r.predicted)),
        "error_slope": stats.linregress(table.observed, errors).slope,
        "range_coverage": table.observed.between(table.lower, table.upper).mean(),
    }
    assert_matches(result.headline_metrics, expected)
    distances = (table.observed - table.observed.mean()).abs()
    assert result.headline_metrics["mae_of_mean"] == pytest.approx(distances.mean())
    assert result.headline_metrics["persons"] == 60


def test_with_sites_held_out_r_is_taken_within_them():
    result = evaluate(aged_cohort(site=np.arange(60) % 3), target="age", site="site", **QUICK)
    values = result.predictions_by_site.query("model == 'auto'")[["site", "observed", "predicted"]]
    centred = values - values.groupby("site")[["observed", "predicted"]].transform("mean")
    expected = {"r": stats.pearsonr(centred.observed, centred.predicted)[0]}
    assert_matches(result.headline_metrics["held_out_sites"], expected)


def test_each_input_alone_is_that_inputs_own_study():
    strong, y = simulated("regional", 60, effect=2)
    noise, _ = simulated("regional", 60, effect=0, seed=1)

    def metrics(data):
        return evaluate(Cohort.from_arrays(data, {"y": y}), "y", positive="patient", **QUICK).headline_metrics

    both = metrics({"strong": strong, "noise": noise})
    assert both["inputs"]["strong"]["alone"] == pytest.approx(metrics(strong)["auc"])
    assert both["inputs"]["noise"]["added"] == pytest.approx(both["auc"] - metrics(strong)["auc"])
    assert both["inputs"]["strong"]["intervals"]["added"][0] > 0


def test_weighted_auc_with_ties():
    generator = np.random.default_rng(0)
    scores = generator.integers(5, size=40)
    labels = np.arange(40) % 2
    weights = generator.integers(4, size=(40, 1))
    by_class = np.column_stack([-scores, scores])[None]
    held_out = HeldOut(
        scores=by_class,
        estimates=by_class,
        guesses=by_class[..., :1],
        observed=labels,
        groups=np.zeros((1, 40), dtype=int),
        weights=weights,
        n_folds=1,
    )
    expected = peer.roc_auc_score(labels, scores, sample_weight=weights[:, 0])
    assert auc_draws(held_out)[0, 0] == pytest.approx(expected)


def test_a_persons_rows_share_one_weight():
    X, y = simulated("regional", 40, effect=1)
    families = np.where(np.arange(40) < 20, np.arange(40) % 2, np.arange(40))
    cohort = Cohort.from_arrays(X, {"group": y, "family": families})
    result = evaluate(cohort, "group", positive="patient", person="family", **QUICK | {"cv": "1x3"})
    is_right = result.predictions.label == result.predictions.predicted
    assert result.headline_metrics["accuracy"] == pytest.approx(is_right.groupby(families).mean().mean())
