"""Names of regions and features, and lining two lists of them up."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, listing

#: The one feature of a table that names none.
VALUE = "value"
#: What is measured in each region of a 3D scan.
FEATURES = ("mean", "variance", "skewness", "kurtosis", "entropy")


def numbered(count: int) -> tuple[str, ...]:
    """Names for things that have none: their numbers, from 1."""
    return tuple(str(number) for number in range(1, count + 1))


def are_unnamed(features: tuple[str, ...]) -> bool:
    """Whether features have only the names that stand for none."""
    return features in ((VALUE,), numbered(len(features)))


def _spelt_like(names: Sequence[str], wanted: Sequence[str]) -> Sequence[str]:
    """Names in the case of the wanted ones, unless case tells those apart."""
    spellings = {name.casefold(): name for name in wanted}
    if len(spellings) < len(wanted):
        return names
    return [spellings.get(name.casefold(), name) for name in names]


def _differences(names: Sequence[str], wanted: Sequence[str]) -> str:
    offered = set(names)
    known = set(wanted)
    absent = [name for name in wanted if name not in offered]
    extra = [name for name in names if name not in known]
    parts = []
    if absent:
        parts.append(f"absent: {listing(absent, 4)}")
    if extra:
        parts.append(f"extra: {listing(extra, 4)}")
    return "; ".join(parts)


def order_by_name(names: Sequence[str], wanted: Sequence[str], what: str, whose: str) -> Array:
    """Where each wanted name is in ``names``, which must hold the same ones."""
    if set(names) != set(wanted):
        names = _spelt_like(names, wanted)
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise InputError(f"The {what} {listing(repeated)} occur more than once", "Give each its own name.")
    if len(names) != len(wanted) or set(names) != set(wanted):
        raise InputError(
            f"The {len(names)} {what} are not the {len(wanted)} of {whose} ({_differences(names, wanted)})",
            "Use one atlas throughout; if its regions go by number, name them with --atlas-labels.",
        )
    positions = {name: index for index, name in enumerate(names)}
    return np.array([positions[name] for name in wanted], dtype=np.intp)
