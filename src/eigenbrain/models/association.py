"""Whether a trait of the scans, such as their length or their gaps, goes with the outcome."""

import numpy as np
from scipy.special import fdtrc

from eigenbrain.arrays import Array, divide
from eigenbrain.models.targets import Targets

SIGNIFICANCE = 0.05


def goes_with_outcome(traits: Array, targets: Targets) -> Array:
    """For each column of rows x traits, whether an F test finds it to. Each person counts once."""
    roots = np.sqrt(targets.weights)[:, None]
    centred = roots * (traits - np.average(traits, axis=0, weights=targets.weights))
    n_free = len(targets.completion)
    design = roots * np.column_stack([np.ones(len(traits)), targets.centred[:, :n_free]])
    explained = ((design @ (np.linalg.pinv(design) @ centred)) ** 2).sum(0)
    n_spare = max(1, targets.n_persons - n_free - 1)
    ratios = divide(explained / n_free, ((centred**2).sum(0) - explained) / n_spare, np.inf)
    varies = (traits != traits[0]).any(0)
    return np.asarray(varies & (fdtrc(n_free, n_spare, ratios) < SIGNIFICANCE))
