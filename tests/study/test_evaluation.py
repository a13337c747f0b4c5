import json

import numpy as np
import pytest
from helpers import simulated, simulated_cohort
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from eigenbrain import Cohort, InputError, evaluate, make_model
from eigenbrain.simulate import simulate_connectomes, simulate_regional
from eigenbrain.study.design.units import Units


def study(cohort, **options):
    return evaluate(
        cohort, "group", **{"positive": "patient", "models": "auto", "cv": "2x3", "jobs": 1} | options
    )


@pytest.mark.parametrize("kind", ["regional", "connectomes"])
def test_evaluation_equals_fitting_the_estimator_fold_by_fold(kind):
    cohort = simulated_cohort(kind, fold=(folds := np.arange(30) % 3))
    result = study(cohort, cv="column:fold", models=None)
    for name, table in result.predictions.groupby("model"):
        expected = cross_val_predict(
            make_model(name, kind),
            cohort.data,
            cohort.column("group"),
            cv=PredefinedSplit(folds),
            method="predict_proba",
        )
        assert np.allclose(table.probability_patient, expected[:, 1], atol=1e-6)


def test_row_order_and_jobs_change_nothing_and_the_seed_does():
    cohort, options = simulated_cohort(effect=1), {"permutations": 5, "models": "auto,logistic"}
    first, second = study(cohort, **options), study(cohort.take(np.arange(30)[::-1]), jobs=2, **options)
    assert first.files() == second.files()
    assert not first.predictions.equals(study(cohort, seed=1, **options).predictions)


def test_the_headline_is_named_beforehand():
    result = study(simulated_cohort(age=np.arange(30) // 2), models="covariates,auto", covariates="age")
    [comparison] = result.metrics["comparisons"]
    assert result.metrics["headline"] == "covariates"
    assert comparison["auc"]["interval"][1] < 0
    assert result.metrics["models"]["auto"]["imaging_adds"]


def test_more_scans_of_the_same_persons_do_not_narrow_the_interval():
    X, y = simulated("regional", 40, effect=1)
    widths = []
    for copies in (1, 4):
        rows = np.repeat(np.arange(40), copies)
        result = study(
            Cohort.from_arrays(X[rows], {"group": y[rows], "who": rows}), person="who", models="glrt"
        )
        widths.append(np.ptp(result.headline_metrics["intervals"]["auc"]))
    assert widths[1] == pytest.approx(widths[0], rel=0.15)


def test_permutations_move_whole_persons_within_site():
    persons = np.repeat(np.arange(12), np.arange(12) % 3 + 1)
    units = Units((persons % 6 < 1 + persons // 6).astype(int), persons)
    shuffled = units.permutations(50, persons // 6, seed=0)
    assert np.array_equal(shuffled, shuffled[:, units.first_row[persons]])
    shuffled = shuffled[:, units.first_row]
    assert set(shuffled[:, :6].sum(1)) == {1}
    assert set(shuffled[:, 6:].sum(1)) == {2}
    assert shuffled.any(0).all()


def test_a_real_effect_gets_the_smallest_p_value():
    assert study(simulated_cohort(), permutations=19).headline_metrics["p_value"] == 0.05


def test_intervals_cover_and_p_values_hold_under_the_null():
    cohorts = [simulated_cohort("connectomes", 100, effect=0, seed=seed) for seed in range(40)]
    results = [study(cohort, cv="1x5", models="auto,svm").metrics for cohort in cohorts]
    p_values = [
        study(cohort, cv="1x5", permutations=19).headline_metrics["p_value"] for cohort in cohorts[:20]
    ]
    aucs = [result["models"]["auto"]["intervals"]["auc"] for result in results]
    gaps = [result["comparisons"][0]["auc"]["interval"] for result in results]
    assert np.mean([low <= 0.5 <= high for low, high in aucs]) >= 0.9
    assert np.mean([low <= 0 <= high for low, high in gaps]) >= 0.9
    assert sum(p <= 0.05 for p in p_values) <= 3


def test_a_site_with_one_class_is_stated_and_gives_no_nan():
    sites = np.where(
        np.arange(30) < 6, np.where(np.arange(30) % 2, "b", "only"), np.where(np.arange(30) < 18, "a", "b")
    )
    result = study(simulated_cohort(site=sites, sex=["F"] * 29 + ["M"]), site="site", cv="site")
    stored = json.loads(result.files()["metrics.json"])
    assert "auc" not in stored["models"]["auto"]["held_out_sites"]["by_site"]["only"]
    assert any("one class" in note and "only" in note for note in stored["notes"])
    assert {"seed", "settings", "versions", "input_sha256", "exclusions"} <= set(stored)


@pytest.mark.parametrize(
    ("subjects", "options", "message"),
    [
        (8, {"cv": "5x5"}, "4 persons, too few for 5 folds"),
        (4, {"cv": "loo"}, "too few"),
        (30, {"cv": "column:pair", "person": "half"}, "one fold"),
        (30, {"cv": "site"}, "site="),
        (30, {"cv": "five"}, "cv="),
        (30, {"covariates": "group"}, "another role"),
        (30, {"regress": True}, "covariates="),
        (30, {"models": "tangent"}, "does not take regional"),
        (30, {"settings": {"glrt": {"graph": "knn"}}}, "not among the models"),
        (30, {"settings": {"auto": {"colour": 1}}}, "no parameter colour"),
    ],
)
def test_impossible_studies_are_refused(subjects, options, message):
    with pytest.raises(InputError, match=message):
        study(
            simulated_cohort(subjects=subjects, pair=np.arange(subjects) // 2, half=np.arange(subjects) % 2),
            **options,
        )


def test_a_model_without_vectors_refuses_adjustment():
    with pytest.raises(InputError, match="no feature vectors"):
        study(
            simulated_cohort("connectomes", site=np.arange(30) // 15),
            models="entropy-kernel",
            site="site",
            harmonise=True,
        )


def test_the_pattern_recovers_planted_regions_and_edges():
    regional, connectomes = simulate_regional(effect=1.5), simulate_connectomes(effect=2)
    table = study(Cohort.from_arrays(regional.data, {"group": regional.labels})).pattern
    assert set(table[table.feature == "1"].nsmallest(6, "change").region) == {
        f"region {n + 1}" for n in regional.planted
    }
    top = study(Cohort.from_arrays(connectomes.data, {"group": connectomes.labels})).pattern.nlargest(
        6, "change"
    )
    assert {*top.region, *top.other_region} == {f"region {n + 1}" for n in connectomes.planted}
    assert top.stability.min() == 1
