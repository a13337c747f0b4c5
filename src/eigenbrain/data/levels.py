"""The spellings under which one class, site or level is typed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.formats.tables.missing_codes import USUAL_CODES
from eigenbrain.formats.tables.numbers import MISSING

#: "None" is no number, but it can name a class.
_NO_LEVEL = (MISSING - {"none"}) | {str(code) for code in USUAL_CODES}
_SHORT_FORMS = {"female": "f", "woman": "f", "male": "m", "man": "m", "yes": "y", "no": "n"}
_WHOLE_NUMBER = re.compile(r"(-?\d+)(\.0+|,00?)")


def spelling_key(text: str) -> str:
    """Text without differences of case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def level_key(text: str) -> str:
    """What the spellings of one level share. It is empty for no value.

    >>> [level_key(text) for text in ("Female", "F", "0.0", "NA")]
    ['f', 'f', '0', '']
    """
    key = spelling_key(text).removesuffix(".")
    whole = _WHOLE_NUMBER.fullmatch(key)
    if whole:
        key = whole[1]
    if key in _NO_LEVEL:
        return ""
    return _SHORT_FORMS.get(key, key)


def usual_spellings(values: Array) -> Array:
    """Each value under its commonest spelling, and an empty string for no value."""
    counts = Counter(values)
    usual = {"": ""}
    spelt = {}
    for value in sorted(counts, key=lambda value: (-counts[value], value)):
        spelt[value] = usual.setdefault(level_key(value), value)
    return np.array([spelt[value] for value in values], dtype=object)


def closest_level(value: str, levels: Sequence[str]) -> str | None:
    """The level that a value stands for: that of the same spelling first, as levels may hold several."""
    for key in (str, spelling_key, level_key):
        wanted = key(value)
        for level in levels:
            if wanted and key(level) == wanted:
                return level
    return None
