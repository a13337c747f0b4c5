"""What every model of a number promises, and each against a plain reference."""

import numpy as np
import pytest
from helpers import cohort_of, simulated, take
from model_helpers import NUMBER_CASES, simulated_scores
from scipy.linalg import expm
from scipy.spatial.distance import cdist
from scipy.stats import pearsonr
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

from eigenbrain import EigenbrainWarning, InputError, evaluate, load_model, make_model, predict, train
from eigenbrain.models.estimators.low_rank_kernel import TOLERANCE, kernel_factor


def regressor(name, kind, **settings):
    return make_model(name, kind, settings, outcome="continuous")


class Case:
    def __init__(self, name, kind):
        self.name = name
        self.kind = kind
        self.X, self.y = simulated_scores(kind, 45)
        self.new, self.new_y = simulated_scores(kind, 60, seed=1)
        self.model = regressor(name, kind).fit(self.X, self.y)


@pytest.fixture(scope="module", params=NUMBER_CASES, ids="-".join)
def case(request):
    return Case(*request.param)


def test_finds_a_strong_effect_with_ranges_that_hold_it(case):
    lower, upper = case.model.predict_interval(case.new).T
    assert case.model.score(case.new, case.new_y) > 0.45
    assert np.mean((lower < case.new_y) & (case.new_y < upper)) > 0.85
    assert np.allclose((lower + upper) / 2, case.model.predict(case.new))


def test_a_subject_scores_the_same_alone(case):
    alone = [case.model.predict(take(case.new, [row]))[0] for row in range(3)]
    assert np.allclose(alone, case.model.predict(case.new)[:3], atol=1e-9)


def test_the_outcome_may_have_any_unit_and_origin(case):
    turned = clone(case.model).fit(case.X, 1000 - 12 * case.y)
    assert np.allclose(turned.predict(case.new), 1000 - 12 * case.model.predict(case.new))


def test_evaluate_equals_scikit_learn_fold_by_fold(case):
    folds = np.arange(45) // 15
    cohort = cohort_of(case.X, {"score": case.y, "fold": folds})
    table = evaluate(cohort, target="score", models=case.name, cv="column:fold", jobs=1).predictions
    expected = cross_val_predict(clone(case.model), case.X, case.y, cv=PredefinedSplit(folds))
    assert np.allclose(table.predicted, expected, atol=1e-6)


def test_a_saved_model_predicts_the_same(case, tmp_path):
    train(cohort_of(case.X, {"score": case.y}), target="score", model=case.name, out=tmp_path / "m", jobs=1)
    table = predict(load_model(tmp_path / "m"), cohort_of(case.new, {"score": case.new_y})).predictions
    assert np.allclose(table.predicted, case.model.predict(case.new), atol=1e-6)


def test_a_constant_outcome_is_refused(case):
    with pytest.raises(InputError):
        clone(case.model).fit(case.X, np.ones(45))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["auto", "ridge"])
def test_scikit_learn_checks(name):
    results = check_estimator(regressor(name, "regional"), on_fail=None)
    assert not [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"]


def test_cpm_matches_the_published_steps():
    X, y = simulated_scores("connectomes", 45)
    new, _ = simulated_scores("connectomes", seed=1)
    upper = np.triu_indices(12, 1)
    r, p = pearsonr(X[:, *upper], y[:, None], axis=0)
    networks = np.column_stack([(r > 0) & (p < 0.01), (r < 0) & (p < 0.01)])
    expected = LinearRegression().fit(X[:, *upper] @ networks, y).predict(new[:, *upper] @ networks)
    assert np.allclose(regressor("cpm", "connectomes").fit(X, y).predict(new), expected)


def test_cpm_without_a_connection_says_so_and_gives_the_mean():
    X, y = simulated_scores("connectomes")
    with pytest.warns(EigenbrainWarning, match="No connection"):
        model = regressor("cpm", "connectomes", p_threshold=1e-40).fit(X, y)
    assert np.allclose(model.predict(X), y.mean())


def test_occupations_of_a_thin_gas_are_the_heat_kernel():
    X, _ = simulated("connectomes", 4)
    weights = X[0].clip(0) - np.eye(12)
    scale = weights.sum(1) ** -0.5
    heat = expm(2 * scale[:, None] * weights * scale)
    [view] = regressor("occupation", "connectomes", beta=2, n_particles=1e-6).embed(X).views.values()
    assert np.allclose(view[0] / 1e-6, (heat / heat.trace())[np.triu_indices(12, 1)], atol=1e-5)


@pytest.mark.parametrize("n_features", [1, 3, 40])
def test_the_thin_factor_gives_the_gaussian_kernel(n_features):
    points = np.random.default_rng(0).normal(size=(300, n_features)) / np.sqrt(2 * n_features)
    factor, anchors = kernel_factor(points)
    assert np.abs(factor @ factor.T - np.exp(-cdist(points, points, "sqeuclidean"))).max() <= TOLERANCE
    assert np.allclose(np.triu(factor[anchors], 1), 0, atol=1e-9)
