"""What a model keeps of its training subjects, so that a new cohort can be told from them and compared."""

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.cohort.cohort import Cohort
from eigenbrain.data.inputs import Input
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError
from eigenbrain.formats.tables.table import name_key
from eigenbrain.options.declaration import names_of
from eigenbrain.storage.records import record
from eigenbrain.study.design.design import Design
from eigenbrain.study.trained.fingerprints import Fingerprints, make_fingerprints

#: A column with more levels may hold names, which a model must not keep.
_MOST_LEVELS = 30


@record("trait")
class Trait:
    """A number's mean and spread over scans; or, for one ``level`` of a column, the share that has it."""

    name: str
    level: str | None
    mean: float
    spread: float


@record("training-set")
class TrainingSet:
    """``fingerprints`` are by input name."""

    traits: tuple[Trait, ...]
    fingerprints: dict[str, Fingerprints]


def _trait(name: str, values: Array, level: str | None = None) -> list[Trait]:
    known = values[~np.isnan(values)]
    if not known.size:
        return []
    return [Trait(name, level, float(known.mean()), float(known.std()))]


def level_traits(name: str, values: Array, levels: list[str]) -> list[Trait]:
    """The share of each level, among the rows that have any."""
    given = values[values != ""]
    return [trait for level in levels for trait in _trait(name, (given == level).astype(float), level)]


def column_traits(sheet: Sheet, name: str, known_levels: list[str]) -> list[Trait]:
    """Those of one column, spelt like ``known_levels``. A column that cannot be read has none."""
    if not sheet.first_named(name):
        return []
    try:
        numbers = None if known_levels else sheet.numbers(name)
    except InputError:  # Stray text matters only to a model that uses the column.
        return []
    if numbers is not None:
        return _trait(name, numbers)
    values = sheet.levels_as(name, known_levels)
    levels = sorted({*values, *known_levels} - {""})
    if len(levels) > _MOST_LEVELS:
        return []
    return level_traits(name, values, levels)


def scan_traits(cohort: Cohort) -> list[Trait]:
    """How fully and how long the subjects were scanned."""
    traits = _trait("share of regions covered", cohort.coverage)
    lengths = [each.frames for each in cohort.inputs.values() if each.frames is not None]
    if lengths:
        traits += _trait("frames", np.concatenate(lengths))
    return traits


def outcome_traits(design: Design) -> list[Trait]:
    """The share of each class, or the mean of a number."""
    column = str(design.outcome.column)
    values = design.targets.values
    if not design.counts:
        return _trait(column, values)
    names = [str(name) for name in design.counts]
    return level_traits(column, np.array(names)[values], names)


def _described_columns(design: Design) -> list[str]:
    sheet = design.cohort.sheet
    names = [sheet.first_named("age"), sheet.first_named("sex", "gender")]
    names += [*design.adjustment.covariate_names, *names_of(design.plan.with_)]
    by_key = {name_key(name): name for name in names if name}
    by_key.pop(name_key(str(design.outcome.column)), None)
    return list(by_key.values())


def describe_training_set(design: Design, inputs: dict[str, Input]) -> TrainingSet:
    """``inputs`` are those that the model was fitted on."""
    traits = outcome_traits(design)
    for name in _described_columns(design):
        traits += column_traits(design.cohort.sheet, name, known_levels=[])
    fingerprints = {}
    for name, measured in inputs.items():
        if measured.is_imaging:
            fingerprints[name] = make_fingerprints(measured.only_available())
    return TrainingSet(
        traits=(*traits, *scan_traits(design.cohort)),
        fingerprints={name: made for name, made in fingerprints.items() if made is not None},
    )
