import numpy as np
import pytest
from helpers import simulated
from scipy.stats import zscore
from sklearn.metrics import log_loss, roc_auc_score

from eigenbrain import EigenbrainWarning, GLRTClassifier, InputError, make_model, spectral
from eigenbrain.features.signals import class_graph
from eigenbrain.simulate import simulate_regional

X, Y = simulated("regional", 40)
NEW, NEW_Y = simulated("regional", 40, seed=1)


def test_published_score_matches_a_plain_reference():
    def signals(values):
        return 0.2 * ((values - values.mean(1, keepdims=True)) / values.std(1, ddof=1, keepdims=True)).sum(2)

    def residual(own):
        weights = np.exp(-((own[:, :, None] - own[:, None]) ** 2).sum(0))
        basis = np.linalg.eigh(np.diag(weights.sum(1)) - weights)[1][:, 3:]
        return ((signals(NEW) @ basis) ** 2).sum(1)

    control, patient = (residual(signals(X)[name == Y]) for name in ("control", "patient"))
    scores = make_model("glrt-published", "regional").fit(X, Y).decision_function(NEW)
    assert np.allclose(scores, 6 * np.log(control / patient))


@pytest.mark.parametrize(
    "settings",
    [
        {"signal_model": "variation"},
        {"signal_model": "variation", "gamma": 2},
        {"signal_model": "gaussian"},
        {"graph": "knn", "n_neighbours": 3},
        {"graph": "correlation"},
        {"graph": np.eye(12, k=1) + np.eye(12, k=-1)},
        {"laplacian": "combinatorial"},
        {"alpha": (1, 0.1)},
    ],
)
def test_each_variant_differs_and_finds_the_effect(settings):
    scores = GLRTClassifier(**settings).fit(X, Y).decision_function(NEW)
    assert roc_auc_score(NEW_Y, scores) > 0.85
    assert not np.allclose(scores, GLRTClassifier().fit(X, Y).decision_function(NEW))


def test_priors_shift_the_log_odds():
    equal, tilted = (GLRTClassifier(priors=p).fit(X, Y).decision_function(NEW) for p in ("equal", (1, 4)))
    assert np.allclose(tilted - equal, np.log(4))


def test_learnt_weights_favour_the_informative_feature():
    assert GLRTClassifier().fit(X, Y).member_weights_["feature 0"] > 0.9


def test_a_graph_that_falls_apart_warns():
    with pytest.warns(EigenbrainWarning, match="tied eigenvalues"):
        make_model("glrt-published", "regional", {"bandwidth": 1e-3}).fit(X, Y)


def test_class_size_does_not_change_the_scale_of_the_graph():
    once, thrice = (class_graph(np.tile(X[..., 0], (n, 1)), "gaussian", None, 0.1, 0) for n in (1, 3))
    assert np.allclose(once, thrice)


def test_probabilities_are_calibrated_on_new_subjects():
    train, test = (simulate_regional(n, effect=0.7, seed=n) for n in (300, 3000))
    predicted = make_model("auto", "regional").fit(train.data, train.labels).predict_proba(test.data)[:, 1]
    for rows in np.array_split(np.argsort(predicted), 5):
        assert predicted[rows].mean() == pytest.approx((test.labels[rows] == "patient").mean(), abs=0.1)
    assert log_loss(test.labels, predicted) < np.log(2)


@pytest.mark.parametrize(
    "settings", [{"graph": "ring"}, {"alpha": (1, 2, 3)}, {"n_frequencies": 12}, {"noise": -1}]
)
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        GLRTClassifier(**settings).fit(X, Y)


@pytest.mark.parametrize(
    ("name", "outcome"), [("glrt", "classes"), ("auto", "classes"), ("auto", "continuous")]
)
@pytest.mark.parametrize("shift", [0, 1], ids=["positive", "signed"])
def test_no_region_s_unit_matters(name, outcome, shift):
    units = 10 ** np.random.default_rng(0).uniform(-4, 5, size=X.shape[1:])
    shifts = shift * (np.arange(12) % 2)[:, None]
    y = (Y == "patient").astype(float)

    def scores(factors):
        model = make_model(name, "regional", outcome=outcome).fit((X - shifts) * factors, y)
        return getattr(model, "decision_function", model.predict)((NEW - shifts) * factors)

    assert np.allclose(scores(units), scores(1), atol=1e-6)


@pytest.mark.parametrize("name", ["glrt", "auto"])
@pytest.mark.parametrize("value", [np.nan, 0, 7], ids=str)
def test_cells_that_are_empty_or_equal_for_everyone_change_nothing(name, value):
    def padded(values):
        return np.pad(values, ((0, 0), (0, 5), (0, 1)), constant_values=value)

    expected = make_model(name, "regional").fit(X, Y).decision_function(NEW)
    assert np.allclose(
        make_model(name, "regional").fit(padded(X), Y).decision_function(padded(NEW)), expected
    )


@pytest.mark.parametrize("signal_model", ["bandlimited", "variation", "gaussian"])
def test_each_signal_model_scores_by_its_public_misfit(signal_model):
    path = np.eye(12, k=1) + np.eye(12, k=-1)
    frequencies, basis = spectral.fourier_basis(spectral.normalised_laplacian(path))
    signals = zscore(X[..., 0], axis=1, ddof=1)
    new = zscore(NEW[..., 0], axis=1, ddof=1)

    def log_likelihood(members):
        deviations = new - members.mean(0)
        coefficients = spectral.fourier_transform(deviations, basis)
        if signal_model == "bandlimited":
            weights = spectral.band_weights(frequencies, [3])
            return -6 * np.log(spectral.residual_energy(deviations, basis, weights)[:, 0])
        if signal_model == "variation":
            return -6 * np.log(spectral.variation_energy(coefficients, frequencies, gamma=2))
        variances = 1 / frequencies.clip(frequencies[1]) + 0.1
        amplitude = np.mean(((members - members.mean(0)) @ basis) ** 2 / variances)
        misfit = spectral.gaussian_energy(coefficients / np.sqrt(amplitude), frequencies, noise=0.1)
        return -(misfit + 12 * np.log(amplitude)) / 2

    settings = {"graph": path, "n_frequencies": 3, "gamma": 2, "threshold": "zero", "priors": "equal"}
    model = GLRTClassifier(alpha=1, signal_model=signal_model, rescale=False, **settings).fit(X[..., 0], Y)
    expected = log_likelihood(signals[Y == "patient"]) - log_likelihood(signals[Y == "control"])
    assert np.allclose(model.decision_function(NEW[..., 0]), expected)
