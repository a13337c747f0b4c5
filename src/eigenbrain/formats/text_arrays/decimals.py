"""A compiled parser for lines of plain decimal numbers. Python's own takes most of the time of reading.

Each value is exactly that of ``float``. The parser declines any line on which it cannot be sure of that.
"""

from fractions import Fraction

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.compiled import compiled

_NEWLINE = ord("\n")
_RETURN = ord("\r")
_SPACE = ord(" ")
_PLUS = ord("+")
_MINUS = ord("-")
_POINT = ord(".")
_ZERO = ord("0")
_NINE = ord("9")
_EXPONENT_MARKS = tuple(b"eE")
_NOT_AVAILABLE = tuple(b"n/a")
#: A number takes no more digits once it is this large, since they could overflow.
_FULL = 10**17
_LARGEST_EXPONENT = 200
_FAILED = -1
#: The share by which a product of two pairs of floats can be off, with room to spare.
_ROUND_OFF = 2.0**-96


def _as_pair(exact: Fraction) -> tuple[float, float]:
    """The nearest float, and what that lacks."""
    nearest = float(exact)
    return nearest, float(exact - Fraction(nearest))


_POWERS_OF_TEN = np.array(
    [_as_pair(Fraction(10) ** exponent) for exponent in range(-_LARGEST_EXPONENT, _LARGEST_EXPONENT + 1)]
)


@compiled
def _halves(value: float) -> tuple[float, float]:
    """Two floats that add up to a value, and are so short that products of them are exact."""
    shifted = value * (2.0**27 + 1)
    upper = shifted - (shifted - value)
    return upper, value - upper


@compiled
def _product_error(first: float, second: float) -> float:
    """Exactly what the rounded product of two floats lacks, by Dekker's method."""
    first_upper, first_lower = _halves(first)
    second_upper, second_lower = _halves(second)
    error = first_upper * second_upper - first * second
    error += first_upper * second_lower
    error += first_lower * second_upper
    return error + first_lower * second_lower


@compiled
def _nearest_float(digits: int, exponent: int) -> float:
    """The float nearest to digits x 10^exponent. NaN if that may lie midway between two."""
    power = _POWERS_OF_TEN[exponent + _LARGEST_EXPONENT, 0]
    rest_of_power = _POWERS_OF_TEN[exponent + _LARGEST_EXPONENT, 1]
    rounded = float(digits)
    rest_of_digits = float(digits - int(rounded))
    product = rounded * power
    rest = _product_error(rounded, power) + rounded * rest_of_power + rest_of_digits * power
    doubt = product * _ROUND_OFF
    if digits >= _FULL:  # Further digits may have been dropped.
        doubt += power
    lowest = product + (rest - doubt)
    highest = product + (rest + doubt)
    if lowest != highest:
        return np.nan
    return float(lowest)


@compiled
def _byte(text: Array, place: int) -> int:
    """An unsigned index spares the test for a negative one."""
    return int(text[np.uint64(place)])


@compiled
def _digits(text: Array, place: int, number: int) -> tuple[int, int, int]:
    """The place after a run of digits, the number that they extend, and how many of them it took."""
    start = place
    while _ZERO <= _byte(text, place) <= _NINE and number < _FULL:
        number = 10 * number + (_byte(text, place) - _ZERO)
        place += 1
    n_taken = place - start
    while _ZERO <= _byte(text, place) <= _NINE:
        place += 1
    return place, number, n_taken


@compiled
def _sign(text: Array, place: int) -> tuple[int, int]:
    """The place after any sign, and 1 or -1."""
    if _byte(text, place) == _MINUS:
        return place + 1, -1
    if _byte(text, place) == _PLUS:
        return place + 1, 1
    return place, 1


@compiled
def _is_not_available(text: Array, place: int) -> bool:
    letter_n, slash, letter_a = _NOT_AVAILABLE
    return (
        _byte(text, place) == letter_n
        and _byte(text, place + 1) == slash
        and _byte(text, place + 2) == letter_a
    )


@compiled
def _number(text: Array, start: int) -> tuple[int, float]:
    """The place after a number, and its value."""
    if _is_not_available(text, start):
        return start + len(_NOT_AVAILABLE), np.nan
    start, sign = _sign(text, start)
    place, digits, n_whole = _digits(text, start, 0)
    exponent = place - start - n_whole
    n_decimals = 0
    if _byte(text, place) == _POINT:
        place, digits, n_decimals = _digits(text, place + 1, digits)
        exponent -= n_decimals
    if n_whole + n_decimals == 0:
        return _FAILED, np.nan
    if _byte(text, place) in _EXPONENT_MARKS:
        start, direction = _sign(text, place + 1)
        place, power, n_digits = _digits(text, start, 0)
        exponent += direction * power
        if n_digits == 0:
            return _FAILED, np.nan
    if abs(exponent) > _LARGEST_EXPONENT:
        return _FAILED, np.nan
    size = _nearest_float(digits, exponent)
    if np.isnan(size):
        return _FAILED, np.nan
    return place, sign * size


@compiled
def fill_from_lines(values: Array, text: Array, delimiter: int) -> bool:
    """Fill rows x columns from bytes that end in a newline. False unless each line is just such a row."""
    place = 0
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            if column > 0:
                if _byte(text, place) != delimiter:
                    return False
                place += 1
            while _byte(text, place) == _SPACE:
                place += 1
            place, values[row, column] = _number(text, place)
            if place == _FAILED:
                return False
        while _byte(text, place) in (_SPACE, _RETURN):
            place += 1
        if _byte(text, place) != _NEWLINE:
            return False
        place += 1
    return True
