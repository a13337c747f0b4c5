"""The training set in summary."""

import numpy as np

from eigenbrain.arrays import Array, chunks, divide, mean_present
from eigenbrain.data.inputs import Input
from eigenbrain.features.standardising import standardised
from eigenbrain.maps.patterns import Signals, correlations
from eigenbrain.models.heads.classes import one_against_rest
from eigenbrain.storage.records import record

_LARGEST_Z = 10


@record("profile")
class Profile:
    """The training set in summary: no subject's own values are kept."""

    mean: Array
    spread: Array
    pattern: Array
    #: The root mean square z-score past which a subject is unlike the training set.
    farthest: float
    least_coverage: float

    def departures(self, measured: Input) -> Array:
        """Subjects x features z-scores, with NaN where a value is missing or never varied."""
        return divide(measured.vectors() - self.mean, self.spread, np.nan)


def distances(departures: Array) -> Array:
    return np.sqrt(mean_present(departures.clip(-_LARGEST_Z, _LARGEST_Z) ** 2, axis=1))


def make_profile(measured: Input, held_out: Array) -> Profile:
    """Summarise the training subjects, from their held-out evidence."""
    coverage = measured.coverage
    mean, spread, standard = standardised(measured.vectors())
    count = len(standard)
    # Each z-score as it would be had the subject been left out, which is how a new subject is seen.
    apart = np.concatenate(
        [
            distances(
                np.sqrt(divide(squares * count * (count - 2), (count - 1) * (count - 1 - squares), np.inf))
            )
            for squares in (standard[rows][:, spread > 0] ** 2 for rows in chunks(count, 256))
        ]
    )
    logs = np.log(apart + 1e-12)
    reach = max(4 * 1.4826 * np.median(np.abs(logs - np.median(logs))), np.log(1.5))
    farthest = min(
        max(np.exp(np.median(logs) + reach), np.quantile(apart, 0.98, method="lower")), _LARGEST_Z / 2
    )
    signals = held_out if held_out.shape[1] == 1 else one_against_rest(held_out)
    pattern = correlations(standard, [Signals(np.arange(count), signals)])[0]
    return Profile(mean, spread, pattern, float(farthest), float(np.quantile(coverage, 0.05, method="lower")))
