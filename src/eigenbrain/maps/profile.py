"""The training set in summary."""

from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.data.inputs import Input
from eigenbrain.features.standardising import standardised
from eigenbrain.maps.likeness import Limits, farthest_distance, learn_limits, left_out
from eigenbrain.maps.patterns import Signals, correlations
from eigenbrain.maps.reference import Reference, find_reference
from eigenbrain.models.heads.classes import one_against_rest
from eigenbrain.storage.records import record


@record("referenced")
class Referenced:
    """Each feature's training mean and spread, once scans are divided by some reference regions."""

    reference: Reference
    mean: Array
    spread: Array
    #: Half of the regions: a steadier reference, for the deviations of single subjects.
    broad: Reference


@record("profile")
class Profile:
    """The training set in summary: no subject's own values are kept."""

    mean: Array
    spread: Array
    #: Signals x features: the correlation of the ``shown_departures`` with the held-out scores.
    pattern: Array
    #: The root mean square z-score past which a subject is unlike the training set.
    farthest: float
    least_coverage: float
    limits: Limits | None = None
    referenced: Referenced | None = None

    def departures(self, vectors: Array) -> Array:
        """Subjects x features z-scores, with NaN where a value is missing or never varied."""
        return divide(vectors - self.mean, self.spread, np.nan)

    def shown_departures(self, measured: Input) -> Array:
        """``departures`` as readers are shown them: relative to the reference regions, if there are any."""
        if self.referenced is None:
            return self.departures(measured.vectors())
        vectors = self.referenced.reference.applied(measured).vectors()
        return divide(vectors - self.referenced.mean, self.referenced.spread, np.nan)


def make_profile(measured: Input, held_out: Array) -> Profile:
    """Summarise the training subjects, from their rows x width held-out evidence."""
    vectors = measured.vectors()
    standard = standardised(vectors)
    training = left_out(measured, vectors, standard)
    signals = held_out if held_out.shape[1] == 1 else one_against_rest(held_out)
    folds = [Signals(np.arange(len(measured)), signals)]
    profile = Profile(
        mean=standard.mean,
        spread=standard.spread,
        pattern=correlations(standard.values, folds)[0],
        farthest=farthest_distance(training.distances),
        least_coverage=float(np.quantile(measured.coverage, 0.02, method="lower")),
        limits=learn_limits(measured, vectors, training),
    )
    # Of several classes, the one that the model tells best from the rest has the clearest pattern.
    clearest = np.argmax((profile.pattern**2).sum(1))
    reference = find_reference(measured, signals[:, clearest])
    broad = reference and find_reference(measured, signals[:, clearest], share=0.5)
    if reference is None or broad is None:
        return profile
    shown = standardised(reference.applied(measured).vectors())
    return replace(
        profile,
        pattern=correlations(shown.values, folds)[0],
        referenced=Referenced(reference, shown.mean, shown.spread, broad),
    )
