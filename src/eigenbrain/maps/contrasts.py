"""An outcome as the tested columns of a linear model, with its effect size and the words for both."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np
from scipy.special import stdtrit

from eigenbrain.arrays import Array
from eigenbrain.errors import listing
from eigenbrain.maps.linear_model import Fit
from eigenbrain.models.outcomes import Classes, Outcome


def _critical_t(fit: Fit) -> Array:
    distinct, places = np.unique(fit.degrees, return_inverse=True)
    return np.asarray(stdtrit(distinct, 0.975)[places])


@dataclass(frozen=True, kw_only=True)
class Contrast(ABC):
    """``columns`` has shape ``(scans, tested)``."""

    columns: Array
    #: What a feature does if there is an effect, as in "12 regions differ between A and B".
    finding: str
    #: What a positive and a negative effect mean. Effects without a sign have none.
    directions: tuple[str, str] | None
    #: The test, for a Methods text.
    method: str

    effect_name: ClassVar[str]
    statistic_name: ClassVar[str] = "t"

    @abstractmethod
    def effects(self, fit: Fit) -> Array:
        """Each feature's effect size."""

    @abstractmethod
    def details(self, fit: Fit) -> dict[str, Array]:
        """More columns for a table with a row for each feature."""


@dataclass(frozen=True, kw_only=True)
class _Signed(Contrast):
    """One tested column."""

    @abstractmethod
    def _interval(self, fit: Fit) -> tuple[Array, Array]:
        """The 95% interval of each effect."""

    def details(self, fit: Fit) -> dict[str, Array]:
        lower, upper = self._interval(fit)
        return {
            "effect_lower": lower,
            "effect_upper": upper,
            "estimate": fit.estimates[:, 0],
            "standard_error": fit.errors[:, 0],
        }


class Difference(_Signed):
    """Two groups. Within persons, the unit of the effect is the standard deviation of their differences."""

    effect_name = "Cohen's d"

    def _unit(self, fit: Fit) -> Array:
        if fit.model.units.are_within:
            return np.asarray(np.sqrt(2) * fit.spreads)
        return fit.spreads

    def effects(self, fit: Fit) -> Array:
        return np.asarray(fit.estimates[:, 0] / self._unit(fit))

    def _interval(self, fit: Fit) -> tuple[Array, Array]:
        effects = self.effects(fit)
        variances = (fit.errors[:, 0] / self._unit(fit)) ** 2 + effects**2 / (2 * fit.degrees)
        reach = _critical_t(fit) * np.sqrt(variances)
        return effects - reach, effects + reach


class Trend(_Signed):
    """A number, or stages in equal steps."""

    effect_name = "partial r"

    def effects(self, fit: Fit) -> Array:
        return np.asarray(np.sign(fit.estimates[:, 0]) * np.sqrt(fit.shares))

    def _interval(self, fit: Fit) -> tuple[Array, Array]:
        fisher_z = np.arctanh(self.effects(fit))
        reach = _critical_t(fit) * np.sqrt(fit.widenings / fit.degrees)
        return np.tanh(fisher_z - reach), np.tanh(fisher_z + reach)


@dataclass(frozen=True, kw_only=True)
class AnyDifference(Contrast):
    """Three groups or more. Each column sets one of ``others`` against ``reference``."""

    reference: str
    others: tuple[str, ...]

    effect_name = "partial η²"
    statistic_name = "F"

    def effects(self, fit: Fit) -> Array:
        return fit.shares

    def details(self, fit: Fit) -> dict[str, Array]:
        headings = [f"{name}_less_{self.reference}" for name in self.others]
        levels = np.column_stack([np.zeros(len(fit.f)), fit.estimates])
        names = np.array([self.reference, *self.others])
        is_tested = ~np.isnan(fit.f)
        ranks = {
            "highest": np.where(is_tested, names[levels.argmax(1)], ""),
            "lowest": np.where(is_tested, names[levels.argmin(1)], ""),
        }
        return {"F": fit.f} | ranks | dict(zip(headings, fit.estimates.T))


def _of_classes(outcome: Classes, values: Array) -> Contrast:
    names = [str(name) for name in outcome.names]
    if outcome.positive is not None:
        positive = names[outcome.positive]
        other = names[1 - outcome.positive]
        return Difference(
            columns=(values == outcome.positive)[:, None].astype(float),
            finding=f"differ between {positive} and {other}",
            directions=(f"higher in {positive}", f"lower in {positive}"),
            method=f"a two-sided t test of {positive} against {other}",
        )
    if outcome.kind == "ordered":
        return Trend(
            columns=values[:, None].astype(float),
            finding=f"follow the stages {outcome.describe()}",
            directions=(f"higher toward {names[-1]}", f"lower toward {names[-1]}"),
            method=f"a two-sided t test of a linear trend over the stages {outcome.describe()}",
        )
    reference = outcome.controls or 0
    others = [position for position in range(len(names)) if position != reference]
    return AnyDifference(
        columns=(values[:, None] == others).astype(float),
        finding=f"differ among {listing(names)}",
        directions=None,
        method=f"an F test of any difference among {listing(names, len(names))}",
        reference=names[reference],
        others=tuple(names[position] for position in others),
    )


def contrast_of(outcome: Outcome, values: Array) -> Contrast:
    """What is tested for an outcome, from each scan's class or number."""
    if outcome.kind != "continuous":
        return _of_classes(cast(Classes, outcome), values)
    name = outcome.describe()
    return Trend(
        columns=values[:, None].astype(float),
        finding=f"go with {name}",
        directions=(f"higher as {name} rises", f"lower as {name} rises"),
        method=f"a two-sided t test of the slope on {name}",
    )
