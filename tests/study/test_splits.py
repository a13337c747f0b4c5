"""Folds within sites, a test set, and a caller's own splitter."""

import numpy as np
import pytest
from helpers import simulated, simulated_cohort
from sklearn import metrics as peer
from sklearn import model_selection as selection

from eigenbrain import Cohort, InputError, evaluate, make_model
from eigenbrain.models.folds import assign_folds_within_sites


def study(cohort, **options):
    return evaluate(cohort, "group", **{"positive": "patient", "models": "auto", "jobs": 1} | options)


def site_scans(sites, seed=0):
    """Scans that show their site, and nothing else."""
    generator = np.random.default_rng(seed)
    return generator.normal(size=(len(sites), 40)) + 3 * generator.normal(size=(sites.max() + 1, 40))[sites]


def test_folds_within_sites_stay_even_and_keep_persons_whole():
    generator = np.random.default_rng(0)
    for seed in range(20):
        persons = np.arange(60).repeat(generator.integers(1, 3, 60))
        labels = generator.integers(3, size=60)
        sites = generator.integers(4, size=60)
        folds = assign_folds_within_sites(labels[persons], persons, sites[persons], 5, seed)
        of_person = folds[np.unique(persons, return_index=True)[1]]
        assert np.array_equal(folds, of_person[persons])
        for strata in (labels, 4 * labels + sites):
            assert (
                max(np.ptp(np.bincount(of_person[strata == each], minlength=5)) for each in set(strata)) <= 1
            )


def test_sites_with_equal_classes_do_not_push_the_figure_below_chance():
    sites = np.arange(32) // 8
    columns = {"group": ["control", "patient"] * 16, "site": sites}
    results = [study(Cohort.from_arrays(site_scans(sites, seed), columns), cv="2x5") for seed in range(5)]
    assert np.mean([result.headline_metrics["auc"] for result in results]) > 0.4
    assert results[0].metrics["models"]["covariates"]["auc"] == pytest.approx(0.5)


def test_sites_of_one_class_each_give_no_figure_but_the_reason():
    sites = np.arange(40) // 10
    columns = {"group": np.where(sites % 2, "patient", "control"), "site": sites}
    cohort = Cohort.from_arrays(site_scans(sites), columns)
    result = study(cohort, cv="1x5")
    assert "held_out_sites" not in result.headline_metrics
    assert result.predictions_by_site is None
    assert not result.headline_metrics["imaging_adds"]
    assert "Each site has one class only" in str(result)
    for cv in ("site", "column:site"):
        with pytest.raises(InputError, match="one class only"):
            study(cohort, cv=cv)


def test_a_test_set_is_never_trained_on():
    is_test = np.arange(60) >= 36
    cohort = simulated_cohort(
        subjects=60, effect=1, split=np.where(is_test, "Test", "train"), age=np.arange(60) % 7
    )
    result = study(
        cohort, cv="column:split", covariates="age", site="age", permutations=5, learning_curve=True
    )
    labels = cohort.column("group")
    model = make_model("auto", "regional").fit(cohort.data[~is_test], labels[~is_test])
    expected = model.predict_proba(cohort.data[is_test])[:, 1]
    table = result.predictions.query("model == 'auto'")
    assert list(table.participant_id) == list(cohort.ids[is_test])
    assert np.allclose(table.probability_patient, expected, atol=1e-6)
    metrics = result.headline_metrics
    assert metrics["auc"] == pytest.approx(peer.roc_auc_score(labels[is_test], expected))
    assert metrics["brier"] == pytest.approx(peer.brier_score_loss(labels[is_test] == "patient", expected))
    assert metrics["persons"] == {"control": 12, "patient": 12}
    assert "held_out_sites" not in metrics
    assert "in 24 persons" in str(result)


def test_a_validation_set_beside_train_and_test_is_refused():
    cohort = simulated_cohort(split=np.repeat(["train", "val", "test"], 10))
    with pytest.raises(InputError, match="unclear which rows to test"):
        study(cohort, cv="column:split")


SPLITTERS = [
    selection.StratifiedKFold(3, shuffle=True, random_state=1),
    selection.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=1),
    selection.StratifiedShuffleSplit(4, test_size=0.3, random_state=1),
    selection.PredefinedSplit(np.arange(36) % 3 - 1),
]


@pytest.mark.parametrize("splitter", SPLITTERS, ids=lambda each: type(each).__name__)
def test_a_splitter_gives_what_scikit_learn_gives_whatever_the_order_of_ids(splitter):
    X, y = simulated("regional", 36, effect=1)
    ids = np.random.default_rng(0).permutation(36)
    cohort = Cohort.from_arrays(X, {"participant_id": ids, "group": y})
    scoring = ("roc_auc", "accuracy")
    expected = selection.cross_validate(
        make_model("glrt-published", "regional"), X, y, cv=splitter, scoring=scoring
    )
    for cv in (splitter, splitter.split(X, y)):
        metrics = study(cohort, cv=cv, models="glrt-published").headline_metrics
        for name, theirs in zip(("auc", "accuracy"), scoring):
            assert metrics[name] == pytest.approx(expected[f"test_{theirs}"].mean())
            assert metrics["intervals"][name][0] < metrics[name] < metrics["intervals"][name][1]


def test_a_number_under_splits_that_leave_rows_out():
    X, _ = simulated("regional", 40, effect=0)
    age = X[:, :4, 0].sum(1)
    splitter = selection.ShuffleSplit(3, test_size=0.6, random_state=0)
    result = evaluate(Cohort.from_arrays(X, {"age": age}), target="age", models="auto", cv=splitter, jobs=1)
    model = make_model("auto", "regional", outcome="continuous")
    expected = selection.cross_val_score(model, X, age, cv=splitter, scoring="r2")
    assert result.headline_metrics["r2"] == pytest.approx(expected.mean())


def test_given_splits_count_the_rows_without_a_label_too():
    X, y = simulated("regional", 30)
    cohort = Cohort.from_arrays(X, {"group": ["", "", *y[2:]]})
    result = study(cohort, cv=[(np.arange(20), np.arange(20, 30))])
    assert list(result.predictions.participant_id) == list(cohort.ids[20:])


def test_a_splitter_keeps_persons_together_or_is_refused():
    cohort = simulated_cohort(subjects=40, who=np.arange(40) % 20)
    table = study(cohort, person="who", cv=selection.StratifiedGroupKFold(4)).predictions
    assert np.array_equal(table.fold[:20], table.fold[20:])
    with pytest.raises(InputError, match="both trains on this person and tests them"):
        study(cohort, person="who", cv=selection.KFold(4))


@pytest.mark.parametrize("cv", [[], [1, 2], [([0, 1], [99])], [([], range(30))], selection.KFold(99)])
def test_unusable_splits_are_refused(cv):
    with pytest.raises(InputError, match="cv="):
        study(simulated_cohort(), cv=cv)
