"""What drives the headline model, for each input and direction: as figures draw it, and as tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.maps.patterns import TOP, Pattern
from eigenbrain.report.tables import Table
from eigenbrain.study.evaluation.result import Evaluation

UNIT = "Change in SDs, for one SD of the score"
_MOST_DIRECTIONS = 6


@dataclass(frozen=True, kw_only=True)
class Driver:
    """How the features of one ``input`` move with one ``signal`` of its pattern."""

    input: str
    pattern: Pattern
    signal: int
    #: Such as "toward AD".
    phrase: str
    is_only_input: bool

    @property
    def changes(self) -> Array:
        """Each feature's standardised change."""
        return np.asarray(self.pattern.standardised[self.signal])

    @cached_property
    def feature_names(self) -> list[tuple[str, str]]:
        """A two-part name for each feature."""
        return self.pattern.measured.feature_names()

    def titled(self, words: str) -> str:
        """Some words, with the direction and, among several, the input."""
        if self.is_only_input:
            return f"{words} {self.phrase}"
        return f"{self.input}: {words[0].lower()}{words[1:]} {self.phrase}"


def drivers_of(result: Evaluation) -> list[Driver]:
    """One for each imaging input and direction; so none for a headline model that reads no imaging."""
    explanation = result.explanation
    if explanation is None:
        return []
    is_only_input = len(result.design.inputs) == 1
    return [
        Driver(
            input=name, pattern=pattern, signal=signal, phrase=direction.phrase, is_only_input=is_only_input
        )
        for name, pattern in explanation.patterns.items()
        for signal, direction in enumerate(explanation.directions[:_MOST_DIRECTIONS])
    ]


def _strongest_table(driver: Driver) -> Table:
    pattern = driver.pattern
    measured = pattern.measured
    rows = [
        [
            measured.feature_title(driver.feature_names[feature]),
            f"{driver.changes[feature]:+.2f}",
            f"{pattern.change[driver.signal, feature]:+.3g}",
            f"{pattern.stability[driver.signal, feature]:.0%} of folds",
        ]
        for feature in pattern.ranked(driver.signal)[:TOP]
    ]
    description = measured.description
    is_logged = description.kind == "graphs" or description.matrices == "weights"
    units = "In log(1 + value)" if is_logged else "In its own units"
    return Table(["Feature", "Change in SDs", units, "Among the ten strongest in"], rows)


def strongest_tables(result: Evaluation) -> dict[str, Table]:
    """By heading, the features that move most with each score, in either direction."""
    return {driver.titled("Strongest changes"): _strongest_table(driver) for driver in drivers_of(result)}
