"""Persons as the units that metrics count, resample and permute."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenbrain.arrays import Array, chunks, codes
from eigenbrain.models.folds import strata_held
from eigenbrain.study.design.design import Design
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.metrics.weightings import Weightings

DRAWS = 1000
_DRAWS_AT_ONCE = 50


@dataclass(frozen=True)
class Units:
    """A unit is a person's rows with one label, so a family with two diagnoses is two units."""

    row_labels: Array
    row_persons: Array

    @cached_property
    def of_row(self) -> Array:
        return codes(self.row_persons * (self.row_labels.max() + 1) + self.row_labels)

    @cached_property
    def first_row(self) -> Array:
        return np.unique(self.of_row, return_index=True)[1]

    @cached_property
    def labels(self) -> Array:
        return np.take(self.row_labels, self.first_row)

    @cached_property
    def persons(self) -> Array:
        return codes(self.row_persons[self.first_row])

    def bootstrap(self, seed: int) -> Weightings:
        """Rows x (1 + DRAWS) weights: everyone once, then persons drawn with replacement within class.

        A unit's rows share its weight. Averaging their scores instead would flatter a single scan.
        """
        generator = np.random.default_rng([seed, 1, 1])
        held = strata_held(self.labels, self.persons)
        strata = np.unique(held, axis=0, return_inverse=True)[1].ravel()
        counts = np.ones((len(held), 1 + DRAWS), dtype=np.uint8)
        for stratum in range(strata.max() + 1):
            members = np.flatnonzero(strata == stratum)
            chances = np.full(len(members), 1 / len(members))
            for draws in chunks(DRAWS, _DRAWS_AT_ONCE):
                drawn = generator.multinomial(len(members), chances, draws.stop - draws.start)
                counts[members, 1 + draws.start : 1 + draws.stop] = drawn.T
        return Weightings(counts[self.persons[self.of_row]], 1 / np.bincount(self.of_row)[self.of_row])

    def permutations(self, count: int, sites: Array | None, seed: int) -> Array:
        """Count x rows labels. Whole persons swap, with others of their site and number of units."""
        generator, sizes = np.random.default_rng([seed, 1, 2]), np.bincount(self.persons)
        starts = np.cumsum(sizes) - sizes
        blocks = sizes + (0 if sites is None else codes(sites[self.first_row[starts]]) * (sizes.max() + 1))
        shuffled = np.tile(self.labels.astype(np.min_scalar_type(self.labels.max())), (count, 1))
        for block in np.unique(blocks):
            members = starts[blocks == block][:, None] + np.arange(sizes[blocks == block][0])
            orders = generator.permuted(np.tile(np.arange(len(members)), (count, 1)), axis=1)
            shuffled[:, members] = generator.permuted(self.labels[members[orders]], axis=2)
        return shuffled[:, self.of_row]


def bootstrap_weights(design: Design) -> Weightings:
    """Rows x (1 + DRAWS) weights. Without classes, persons are drawn from the whole cohort."""
    targets = design.targets
    classes = targets.values if design.counts else np.zeros(len(targets.values), dtype=np.intp)
    return Units(classes, targets.persons).bootstrap(design.plan.seed)


def permutations(design: Design) -> Array:
    """(1 + permutations) x rows of outcome values. The first are the true ones."""
    values, labels = np.unique(design.targets.values, return_inverse=True)
    shuffled = Units(labels, design.targets.persons).permutations(
        design.plan.permutations, design.sites, design.plan.seed
    )
    shuffled = np.vstack([labels.astype(shuffled.dtype), shuffled])
    if design.counts:
        return shuffled
    return np.asarray(values[shuffled])


def fixed_held_out(design: Design, *, scores: Array, estimates: Array, guesses: Array) -> HeldOut:
    """One fixed model's predictions for a design's rows, none of which it was trained on.

    Parameters
    ----------
    design : Design
    scores, estimates, guesses : ndarray of shape (n_rows, ...)
        As the model's head gives them.

    Returns
    -------
    HeldOut
        Its intervals hold the variance of persons alone.
    """
    held_out = HeldOut(
        scores=scores[None],
        estimates=estimates[None],
        guesses=guesses[None],
        observed=design.targets.values,
        groups=np.zeros((1, len(scores)), dtype=np.intp),
        weights=bootstrap_weights(design),
        n_folds=1,
    )
    return held_out.at_prevalence(design.outcome.population)
