"""The head for a number: members are weighted and rescaled, and held-out errors give a subject's range."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from eigenbrain.arrays import Array
from eigenbrain.models.heads.calibration import positive_mean
from eigenbrain.models.heads.linear import Head, HeadSettings, input_mixing, member_weights
from eigenbrain.models.targets import Targets
from eigenbrain.storage.records import record

COVERAGE = 0.95
#: The mean, and the choice of penalty and members.
_FITTED_BESIDE_SLOPES = 2


@record("continuous-head")
class ContinuousHead(Head):
    """Its evidence is the prediction less the training ``mean``. A subject's range is ± ``reach``."""

    mean: float
    reach: float

    def estimates(self, evidence: Array) -> Array:
        return np.asarray(self.scores(evidence) + np.array([0, -self.reach, self.reach]))

    def guesses(self, evidence: Array) -> Array:
        return self.scores(evidence)

    def scores(self, evidence: Array) -> Array:
        return evidence + self.mean

    def pooled_scores(self, evidence: Array) -> Array:
        return evidence


def _reach(residuals: Array, targets: Targets, n_fitted: int = 1) -> float:
    """The conformal quantile of held-out errors; with too few persons for it, Student's range."""
    n_persons = round(targets.n_persons)
    level = COVERAGE * (n_persons + 1) / n_persons
    # Akaike's final prediction error, for the few numbers that were fitted on these same residuals.
    sizes = np.abs(residuals) * np.sqrt((n_persons + n_fitted) / max(1, n_persons - n_fitted))
    if level > 1:
        spread = np.sqrt(np.average(sizes**2, weights=targets.weights))
        return float(stdtrit(max(1, n_persons - 1), (1 + COVERAGE) / 2) * spread)
    return float(np.quantile(sizes, level, weights=targets.weights, method="inverted_cdf"))


def plain_continuous_head(targets: Targets) -> ContinuousHead:
    """The head that takes one member's scores as they are. Its range is that of the outcome itself."""
    return ContinuousHead(
        weights=np.ones(1),
        mixing=np.ones((1, 1, 1)),
        offsets=np.zeros(1),
        mean=float(targets.values.mean()),
        reach=_reach(targets.centred[:, 0], targets),
    )


def _positive_slope(scores: Array, targets: Targets) -> float:
    scores = scores - scores.mean()
    outcome = targets.centred[:, 0]
    power = targets.weights @ scores**2
    if power <= 1e-24 * (targets.weights @ outcome**2):
        return 0.0
    estimate = targets.weights @ (scores * outcome) / power
    error = np.sqrt(targets.error(estimate * scores[:, None]) / power)
    return positive_mean(estimate, max(error, 1e-12))


def _with_slopes(plain: ContinuousHead, slopes: Array, held_out: Array, targets: Targets) -> ContinuousHead:
    """The head with these slopes on rows x sources scores, centred and given its range on them."""
    predicted = held_out @ slopes
    centred_errors = targets.centred[:, 0] - (predicted - predicted.mean())
    # Those who have an input may be older, say, than the rest. Merely having it must not predict that, so
    # their mean counts only as far as the input explains the outcome.
    explained = max(0.0, 1 - centred_errors.var() / targets.values.var())
    offset = explained * (targets.values.mean() - plain.mean) - predicted.mean()
    errors = targets.values - (plain.mean + offset + predicted)
    return replace(
        plain,
        weights=slopes,
        mixing=input_mixing(slopes, 1),
        offsets=np.array([offset]),
        reach=_reach(errors, targets, n_fitted=len(slopes) + _FITTED_BESIDE_SLOPES),
    )


def fit_continuous_head(
    plain: ContinuousHead, held_out: Array, targets: Targets, settings: HeadSettings
) -> ContinuousHead:
    """From the members' held-out scores, of shape ``(rows, members, 1)``."""
    scores = held_out[..., 0]
    if settings.weighting == "raw":
        return replace(plain, reach=_reach(targets.centred[:, 0] - scores[:, 0], targets))
    errors = np.array([targets.error(held_out[:, member]) for member in range(scores.shape[1])])
    weights = member_weights(errors / targets.values.var(), targets.n_persons, settings.weighting)
    averaged = scores @ weights
    head = _with_slopes(plain, np.array([_positive_slope(averaged, targets)]), averaged[:, None], targets)
    return replace(head, weights=weights, mixing=weights[:, None, None] * head.mixing)


def stack_continuous(plain: ContinuousHead, held_out: Array, targets: Targets) -> ContinuousHead:
    """Non-negative weights on the inputs' held-out evidence, of shape ``(rows, inputs, 1)``."""
    from scipy.optimize import nnls  # Slow to import, and only stacks need it.

    scores = held_out[..., 0]
    roots = np.sqrt(targets.weights)
    scale = targets.values.std()
    design = roots[:, None] * (scores - scores.mean(0)) / scale
    slopes = nnls(design, roots * targets.centred[:, 0] / scale)[0]
    if (
        not slopes.any()
    ):  # Nothing helps. A slight slope keeps a ranking, where none would leave only the mean.
        slopes = np.full(len(slopes), _positive_slope(scores.sum(1), targets))
    return _with_slopes(plain, slopes, scores, targets)
