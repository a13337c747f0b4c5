"""Numbers such as -9999 that stand for no value."""

import numpy as np

from eigenbrain.arrays import Array

#: These are codes, unless the other values of a column reach as far.
USUAL_CODES = (-999, -9999, -99999, -999999, -999.9, -999.99)
#: These can be measurements. They are codes only where they lie far beyond the other values.
POSSIBLE_CODES = (-99, 999, 9999, 99999, 999999)
_FEWEST_OTHERS = 5
_RANGES_BEYOND = 3


def _coded_in_column(column: Array, suspect: Array) -> Array:
    others = column[~suspect & ~np.isnan(column)]
    coded = np.isin(column, USUAL_CODES)
    if not others.size:
        return coded
    coded &= column < 2 * others.min()
    if others.size >= _FEWEST_OTHERS:
        margin = _RANGES_BEYOND * np.ptp(others)
        coded |= suspect & ((column < others.min() - margin) | (column > others.max() + margin))
    return coded


def find_codes(values: Array) -> Array:
    """Which entries of a subjects x columns array are codes for a missing value.

    >>> find_codes(np.array([[70.0, 999], [-9999, 1200]])).tolist()
    [[False, False], [True, False]]
    """
    coded = np.zeros(values.shape, dtype=bool)
    lowest = np.fmin.reduce(values, axis=0)
    highest = np.fmax.reduce(values, axis=0)
    codes = USUAL_CODES + POSSIBLE_CODES
    for column in np.flatnonzero(np.isin(lowest, codes) | np.isin(highest, codes)):
        coded[:, column] = _coded_in_column(values[:, column], np.isin(values[:, column], codes))
    return coded
