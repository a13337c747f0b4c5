"""Age and sex, which norms allow for, and the range of each numeric column that a model reads."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.inputs.columns import Levels, encode_column, learn_levels
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError
from eigenbrain.maps.norms import FEWEST_CONTROLS

#: The usual headings, and then what marks a covariate such as AGE_AT_SCAN or PTGENDER.
_AGE = (("age",), re.compile(r"(?<![a-z])age(?![a-z])", re.IGNORECASE))
_SEX = (("sex", "gender"), re.compile(r"sex|gender", re.IGNORECASE))
#: For each column by name, its levels, or None where it is numeric.
Terms = dict[str, Levels]


def learn_terms(sheet: Sheet, covariates: Sequence[str], is_control: Array) -> Terms:
    """The columns of age and of sex, where the sheet has them in a usable form for enough controls."""
    terms = {}
    for headings, mark in (_AGE, _SEX):
        name = sheet.first_named(*headings, *filter(mark.search, covariates))
        if name is not None:
            with suppress(InputError):  # Stray text stops only a study that names the column.
                terms[name] = learn_levels(sheet, name)
    # One number stands for each term, which would not do for bands of age.
    terms = {name: levels for name, levels in terms.items() if levels is None or not _AGE[1].search(name)}
    counts = (~np.isnan(read_terms(sheet, terms)[is_control])).sum(0)
    return {name: terms[name] for name, count in zip(terms, counts) if count >= FEWEST_CONTROLS}


def read_terms(sheet: Sheet, terms: Terms) -> Array:
    """Rows x terms, with NaN where the sheet gives none as training did. Sex is one indicator."""
    values = np.full((len(sheet.ids), len(terms)), np.nan)
    for position, (name, levels) in enumerate(terms.items()):
        heading = sheet.first_named(name, *(_SEX[0] if name in _SEX[0] else ()))
        if heading is not None:
            with suppress(InputError):
                values[:, position] = encode_column(sheet, heading, levels)[:, 0]
    return values


def rounded_range(values: Array) -> tuple[float, float]:
    """The range, widened to round numbers so that it gives nobody's value away."""
    low = float(np.nanmin(values))
    high = float(np.nanmax(values))
    digits = 1 - int(np.floor(np.log10(high - low or 1)))
    step = 10.0**-digits
    return round(float(np.floor(low / step) * step), digits), round(
        float(np.ceil(high / step) * step), digits
    )


def learn_ranges(sheet: Sheet, names: Iterable[str]) -> dict[str, tuple[float, float]]:
    """The range of each numeric column among some. A heading counts once, whatever its case."""
    ranges = {}
    for name in {name.casefold(): name for name in names}.values():
        numbers = sheet.numbers(name)
        if numbers is not None:
            ranges[name] = rounded_range(numbers)
    return ranges
