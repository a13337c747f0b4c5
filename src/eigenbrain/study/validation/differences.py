"""How a new cohort differs from a model's training subjects."""

from typing import Any

import numpy as np

from eigenbrain.arrays import divide, mean_present
from eigenbrain.study.design.design import Design
from eigenbrain.study.trained.model import TrainedModel, batches
from eigenbrain.study.trained.training_set import Trait, column_traits, outcome_traits, scan_traits

#: A standardised difference from this size is worth a sentence.
LARGE = 0.5


def _row(trained: Trait, new: Trait) -> dict[str, Any]:
    row: dict[str, Any] = {
        "name": trained.name,
        "level": trained.level,
        "training": {"mean": trained.mean, "sd": trained.spread},
        "validation": {"mean": new.mean, "sd": new.spread},
    }
    spread = np.sqrt((trained.spread**2 + new.spread**2) / 2)
    if spread > 0:
        row["standardised_difference"] = float((new.mean - trained.mean) / spread)
    return row


def _trait_rows(traits: tuple[Trait, ...], design: Design, outcome_name: str | None) -> list[dict[str, Any]]:
    of_scans = scan_traits(design.cohort)
    rows = []
    for name in dict.fromkeys(trait.name for trait in traits):
        trained = {trait.level: trait for trait in traits if trait.name == name}
        levels = [level for level in trained if level is not None]
        new = [trait for trait in of_scans if trait.name == name]
        if name == outcome_name:
            new = outcome_traits(design)
        new = new or column_traits(design.cohort.sheet, name, known_levels=levels)
        for trait in new:
            if trait.level in trained:
                rows.append(_row(trained[trait.level], trait))
            elif levels:  # A level that training lacked.
                rows.append(_row(Trait(name, trait.level, 0.0, 0.0), trait))
    return [row for row in rows if "standardised_difference" in row or row["training"] != row["validation"]]


def _class_traits(model: TrainedModel) -> tuple[Trait, ...]:
    """What the counts of persons tell, for a model that keeps nothing else of its training set."""
    counts = model.counts or {}
    shares = {str(name): count / sum(counts.values()) for name, count in counts.items()}
    column = str(model.outcome.column)
    return tuple(Trait(column, name, share, np.sqrt(share * (1 - share))) for name, share in shares.items())


def trait_differences(model: TrainedModel, design: Design) -> list[dict[str, Any]]:
    """For the outcome, age, sex, covariates, coverage and length: both cohorts' means, and the gap."""
    traits = model.training_set.traits if model.training_set else _class_traits(model)
    return _trait_rows(traits, design, str(model.outcome.column))


def imaging_shifts(model: TrainedModel, design: Design) -> dict[str, dict[str, float]]:
    """For each imaging input: how far its features' means have moved, in training standard deviations."""
    sums: dict[str, Any] = {}
    for batch in batches(design.cohort):
        for name, measured in model.inputs_of(batch, notes=[]).items():
            profile = model.parts[name].profile
            if profile is not None and measured.is_imaging:
                z_scores = profile.departures(measured.vectors())
                totals = np.stack([np.nansum(z_scores, axis=0), (~np.isnan(z_scores)).sum(0)])
                sums[name] = sums.get(name, 0) + totals
    shifts = {}
    for name, (total, count) in sums.items():
        sizes = np.abs(divide(total, count, np.nan))
        if count.any():
            # The median size of a difference between two means of one population.
            by_chance = 0.6745 * np.sqrt(1 / mean_present(count[count > 0]) + 1 / (model.n_persons or np.inf))
            shifts[name] = {"median": float(np.nanmedian(sizes)), "by_chance": float(by_chance)}
    return shifts


def trait_title(row: dict[str, Any]) -> str:
    """What a row of ``trait_differences`` is about."""
    if row["level"] is None:
        return str(row["name"])
    return f"{row['name']}: {row['level']}"
