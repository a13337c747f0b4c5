"""Simulated studies whose answer is known, for the checks of intervals, verdicts and p-values."""

from dataclasses import dataclass

import numpy as np

from eigenbrain import Cohort

N_REGIONS = 16
_PLANTED = np.arange(N_REGIONS) < 4


def noise(generator, n_rows):
    """Regional values of unit variance, in four modules."""
    modules = generator.normal(size=(n_rows, 4))[:, np.arange(N_REGIONS) % 4]
    return 0.6 * modules + 0.8 * generator.normal(size=(n_rows, N_REGIONS))


def scans(generator, severity):
    """Regional values near 1, of which four fall by ``severity`` standard deviations."""
    return 1 + 0.05 * (noise(generator, len(severity)) - np.outer(severity, _PLANTED))


@dataclass(frozen=True)
class Population:
    """Persons whose scans, and less so whose age, go with the outcome ``y``."""

    effect: float
    #: The share of each class; empty for a number.
    shares: tuple[float, ...] = (0.5, 0.5)
    n_scans: int = 1

    def _outcome(self, generator, n_persons):
        if not self.shares:
            return generator.normal(size=n_persons)
        ends = np.cumsum(self.shares) * n_persons
        return np.searchsorted(ends, np.arange(n_persons) + 0.5)

    def draw(self, n_persons, seed):
        """The scans, and the columns of the sheet."""
        generator = np.random.default_rng(seed)
        outcome = self._outcome(generator, n_persons)
        age = 70 + 8 * (generator.normal(size=n_persons) + 0.7 * outcome)
        values = scans(generator, self.effect * outcome)
        persons = np.repeat(np.arange(n_persons), self.n_scans)
        values = values[persons]
        if self.n_scans > 1:
            values = values + 0.025 * generator.normal(size=values.shape)
        return values, {"y": outcome[persons], "age": age[persons], "person": persons}

    def cohort(self, n_persons, seed):
        return Cohort.from_arrays(*self.draw(n_persons, seed))

    @property
    def options(self):
        """What ``evaluate`` is told of the outcome."""
        if not self.shares:
            return {"target": "y", "person": "person"}
        if len(self.shares) > 2:
            return {"label": "y", "order": range(len(self.shares)), "person": "person"}
        return {"label": "y", "positive": 1, "person": "person"}
