"""A reference region from the data, for values that are shares of each scan's own mean.

Where a disease lowers much of the brain, dividing by the mean makes the regions that it spares seem to rise,
and shares alone cannot say which side really changed. But spared regions keep their ratios to one another,
and affected ones do not, since no two patients are affected alike.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from eigenbrain.arrays import Array, divide, mean_present
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input, Voxels
from eigenbrain.errors import listing
from eigenbrain.features.standardising import standardised
from eigenbrain.storage.records import record

#: Each end of the pattern is this share of the regions.
_END = 0.2
_FEWEST_REGIONS = 10
_FEWEST_SUBJECTS = 10
#: The t statistic from which one end counts as the calmer.
_CLEAR = 2
#: Against a usual region's spread: the most that shares leave in their plain mean, and in their own.
_PLAIN_MEAN_SPREAD = 1 / 3
_OWN_MEAN_SPREAD = 0.03
_MOST_TESTED = 500


def level_feature(description: Description) -> int | None:
    """The feature that gives a region's level: the mean, or the only one."""
    if "mean" in description.features:
        return description.features.index("mean")
    if len(description.features) == 1:
        return 0
    return None


@record("reference-regions")
class Reference:
    """Some ``regions``, by position, with their ``usual`` levels and their ``weights``."""

    regions: Array
    usual: Array
    weights: Array
    #: False where neither end of the pattern was the calmer, and the regions are its middle half.
    is_spared: bool

    def applied(self, measured: Input) -> Input:
        """Each subject's values relative to these regions. Their units hardly change."""
        description = measured.description
        feature = level_feature(description)
        shares = measured.values[:, self.regions, feature] / self.usual
        factors = divide(~np.isnan(shares) @ self.weights, np.nan_to_num(shares) @ self.weights, np.nan)[
            :, None
        ]
        values = measured.values.copy()
        values[..., feature] *= factors
        if "mean" in description.features and "variance" in description.features:
            values[..., description.features.index("variance")] *= factors**2
        if isinstance(measured, Voxels):
            return replace(measured, values=values, voxels=measured.voxels * factors.astype(np.float32))
        return replace(measured, values=values)

    def in_words(self, measured: Input) -> str:
        """What values are relative to, as the end of a sentence."""
        titles = measured.region_titles
        names = listing([titles[region] for region in self.regions], 4)
        if self.is_spared:
            return f"the {len(self.regions)} regions that the outcome spares most ({names})"
        return f"the {len(self.regions)} regions that change least with the outcome ({names})"


def _are_shares(relative: Array) -> bool:
    """Whether a weighted mean of the regions is the same in everyone. A table does not say its scaling."""
    usual_spread = np.median(relative.std(0))
    some = relative[:: 1 + len(relative) // _MOST_TESTED]
    # With few subjects some weights may fit by chance, so the plain mean must be nearly constant too.
    is_few = len(some) < 2 * some.shape[1]
    if is_few and relative.mean(1).std() >= _PLAIN_MEAN_SPREAD * usual_spread:
        return False
    misfit = nnls(some, np.ones(len(some)))[1] / np.sqrt(len(some))
    return bool(misfit < _OWN_MEAN_SPREAD * usual_spread)


def _log_scatter(relative: Array) -> Array:
    """How far each subject's ratios between some regions are from the usual ones."""
    return np.asarray(np.log(divide(relative.std(1), relative.mean(1)) + 1e-9))


def _count(share: float, regions: Array) -> int:
    return max(3, round(share * len(regions)))


def _from_calmer_end(relative: Array, order: Array, scores: Array) -> Array | None:
    """``order``, from the end whose scatter goes less with the standardised scores, if that is clear."""
    size = _count(_END, order)
    falling_scatter = _log_scatter(relative[:, order[:size]])
    rising_scatter = _log_scatter(relative[:, order[-size:]])
    gap = standardised((falling_scatter - rising_scatter)[:, None]).values[:, 0]
    correlation = gap @ scores / len(scores)
    if correlation**2 * (len(scores) - 2) < _CLEAR**2 * (1 - correlation**2):
        return None
    if abs(falling_scatter @ scores) > abs(rising_scatter @ scores):
        return order[::-1]
    return order


def find_reference(measured: Input, scores: Array, share: float = _END) -> Reference | None:
    """The regions to divide by, so that a pattern shows what changed.

    Parameters
    ----------
    measured : Input
        Subjects who all have it.
    scores : ndarray of shape (n_subjects,)
        The outcome, or a model's held-out score. Its sign does not matter, and NaN marks none.
    share : float
        Of all regions. More leave some of the false rise, but add less noise to a single subject.

    Returns
    -------
    Reference or None
        None unless the values are regional shares of a global mean.
    """
    description = measured.description
    feature = level_feature(description)
    if "regional" not in measured.kinds or feature is None or description.scaling == "reference":
        return None
    is_scored = ~np.isnan(scores)
    levels = measured.values[is_scored, :, feature]
    usual = mean_present(levels)
    regions = np.flatnonzero(usual > 0)
    if len(regions) < _FEWEST_REGIONS or len(levels) < _FEWEST_SUBJECTS or (usual < 0).any():
        return None
    relative = np.nan_to_num(levels[:, regions] / usual[regions], nan=1.0)
    if description.scaling != "atlas-mean" and not _are_shares(relative):
        return None

    standard_scores = standardised(scores[is_scored, None]).values[:, 0]
    slopes = standard_scores @ relative / len(relative)
    order = np.argsort(slopes, kind="stable")
    spared_first = _from_calmer_end(relative, order, standard_scores)
    if spared_first is None:
        chosen = order[len(order) // 4 : -(len(order) // 4)]
    else:
        chosen = spared_first[: _count(share, order)]
    # The steadiest regions count most, but none without bound.
    variances = (relative.var(0) - slopes**2)[chosen]
    weights = 1 / np.maximum(variances, np.median(variances) / 4 + 1e-12)
    return Reference(regions[chosen], usual[regions[chosen]], weights, is_spared=spared_first is not None)
