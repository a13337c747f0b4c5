"""Which input, and which subjects, a picture by class shows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenbrain.arrays import Array, Kind
from eigenbrain.data.inputs import Input
from eigenbrain.study.design.design import Design

_LEAST_A_CLASS = 2


@dataclass(frozen=True, kw_only=True)
class Pictured:
    """The subjects who have the input ``name``, with the class and the person of each."""

    name: str
    measured: Input
    labels: Array
    persons: Array

    @property
    def members(self) -> list[Array]:
        """The rows of each class."""
        return [np.flatnonzero(self.labels == label) for label in range(self.labels.max() + 1)]


def pictured_subjects(design: Design, kinds: Sequence[Kind]) -> Pictured | None:
    """The first input that serves as one of some kinds, and that every class has. None without classes."""
    if not design.counts:
        return None
    for name, measured in design.cohort.inputs.items():
        if not set(measured.kinds) & set(kinds):
            continue
        rows = np.flatnonzero(measured.available)
        labels = design.targets.values[rows]
        if np.bincount(labels, minlength=len(design.counts)).min() >= _LEAST_A_CLASS:
            subjects = measured.narrowed(kinds).take(rows)
            return Pictured(name=name, measured=subjects, labels=labels, persons=design.targets.persons[rows])
    return None
