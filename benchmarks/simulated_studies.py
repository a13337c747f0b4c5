"""Simulated studies whose answer is known, for the checks of intervals, verdicts and p-values."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from eigenbrain import Cohort, evaluate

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
            return {"label": "y", "order": list(range(len(self.shares))), "person": "person"}
        return {"label": "y", "positive": 1, "person": "person"}


def _by_chance(generator, log_odds):
    return (generator.random(len(log_odds)) < expit(log_odds)).astype(int)


def matched(generator, n_persons):
    """Pairs of one age and sex, with scans that say nothing."""
    columns = {
        "y": np.arange(n_persons) % 2,
        "age": generator.uniform(55, 85, n_persons // 2).round().repeat(2),
        "sex": generator.choice(["F", "M"], n_persons // 2).repeat(2),
    }
    return scans(generator, np.zeros(n_persons)), columns, {"covariates": "age,sex"}


def u_shaped_age(generator, n_persons):
    """The youngest and oldest are more often ill, and scans show only how far age is from the middle."""
    age = generator.uniform(20, 80, n_persons)
    distance = ((age - 50) / 30) ** 2
    distance = (distance - distance.mean()) / distance.std()
    columns = {"y": _by_chance(generator, 2 * distance), "age": age}
    return scans(generator, 2 * distance), columns, {"covariates": "age"}


def coded_scanner(generator, n_persons):
    """Scanner 2 of 1, 2, 3 saw most patients, and scans show only the scanner."""
    scanner = np.arange(n_persons) % 3 + 1
    columns = {"y": _by_chance(generator, 3.0 * (scanner == 2) - 1.2), "scanner": scanner}
    return scans(generator, 3.0 * (scanner == 2)), columns, {"covariates": "scanner"}


def balanced_sites(generator, n_persons):
    """Sites of eight with equal classes, and scans that show only the site."""
    site = np.arange(n_persons) // 8
    values = scans(generator, np.zeros(n_persons)) + 0.2 * noise(generator, site.max() + 1)[site]
    return values, {"y": np.arange(n_persons) % 2, "site": site}, {}


def no_effect(generator, n_persons):
    return scans(generator, np.zeros(n_persons)), {"y": np.arange(n_persons) % 2}, {}


def number_through_age(generator, n_persons):
    """A number that goes with age, and scans that show only age."""
    age = generator.normal(size=n_persons)
    columns = {"y": age + generator.normal(size=n_persons), "age": 70 + 8 * age}
    return (
        scans(generator, age),
        columns,
        {"label": None, "positive": None, "target": "y", "covariates": "age"},
    )


def random_number(generator, n_persons):
    columns = {"y": generator.normal(size=n_persons)}
    return scans(generator, np.zeros(n_persons)), columns, {"label": None, "positive": None, "target": "y"}


def random_stages(generator, n_persons):
    columns = {"y": np.arange(n_persons) % 3}
    return scans(generator, np.zeros(n_persons)), columns, {"positive": None, "order": "0,1,2"}


def two_empty_inputs(generator, n_persons):
    data = {name: scans(generator, np.zeros(n_persons)) for name in ("first", "second")}
    return data, {"y": np.arange(n_persons) % 2}, {}


def run(make, n_persons, seed, **options):
    """Evaluate the study that one of the functions above makes."""
    data, columns, stated = make(np.random.default_rng(seed), n_persons)
    options = {"label": "y", "positive": 1, "models": "auto", "person": "participant_id"} | stated | options
    return evaluate(Cohort.from_arrays(data, columns), seed=seed, jobs=1, **options)
