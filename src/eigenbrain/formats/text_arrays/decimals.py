"""A compiled parser for lines of plain decimal numbers. Python's own takes most of the time of reading."""

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.compiled import compiled

_NEWLINE, _RETURN, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _SMALL_E, _CAPITAL_E = b"\n\r +-.09eE"
_NOT_AVAILABLE = tuple(b"n/a")
_POWERS = np.array([float(10**exponent) for exponent in range(100)])
#: Further digits would overflow, and lie beyond the precision of a float.
_FULL = 10**17
_FAILED = -1


@compiled
def _digits(text: Array, place: int, number: int) -> tuple[int, int, int]:
    """The place after a run of digits, the number that they extend, and how many of them it took."""
    n_taken = 0
    while _ZERO <= text[place] <= _NINE:
        if number < _FULL:
            number = 10 * number + (text[place] - _ZERO)
            n_taken += 1
        place += 1
    return place, number, n_taken


@compiled
def _sign(text: Array, place: int) -> tuple[int, int]:
    if text[place] == _MINUS:
        return place + 1, -1
    if text[place] == _PLUS:
        return place + 1, 1
    return place, 1


@compiled
def _number(text: Array, start: int) -> tuple[int, float]:
    """The place after a number, and its value to within two units in the last place."""
    letter_n, slash, letter_a = _NOT_AVAILABLE
    if text[start] == letter_n and text[start + 1] == slash and text[start + 2] == letter_a:
        return start + 3, np.nan
    start, sign = _sign(text, start)
    place, digits, n_whole = _digits(text, start, 0)
    exponent = place - start - n_whole
    n_decimals = 0
    if text[place] == _POINT:
        place, digits, n_decimals = _digits(text, place + 1, digits)
        exponent -= n_decimals
    if n_whole + n_decimals == 0:
        return _FAILED, 0.0
    if text[place] == _SMALL_E or text[place] == _CAPITAL_E:
        start, direction = _sign(text, place + 1)
        place, power, n_digits = _digits(text, start, 0)
        exponent += direction * power
        if n_digits == 0:
            return _FAILED, 0.0
    if abs(exponent) >= len(_POWERS):
        return _FAILED, 0.0
    if exponent < 0:
        return place, sign * (digits / _POWERS[-exponent])
    return place, sign * (digits * _POWERS[exponent])


@compiled
def fill_from_lines(values: Array, text: Array, delimiter: int) -> bool:
    """Fill rows x columns from bytes that end in a newline. False unless each line is just such a row."""
    place = 0
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            if column > 0:
                if text[place] != delimiter:
                    return False
                place += 1
            while text[place] == _SPACE:
                place += 1
            place, values[row, column] = _number(text, place)
            if place == _FAILED:
                return False
        while text[place] == _SPACE or text[place] == _RETURN:
            place += 1
        if text[place] != _NEWLINE:
            return False
        place += 1
    return True
