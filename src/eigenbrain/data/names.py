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
    return tuple(str(number) for number in range(1, count + 1))


def order_by_name(names: Sequence[str], wanted: Sequence[str], what: str, whose: str) -> Array:
    """Where each wanted name is in ``names``, which must hold the same ones."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"The {what} {listing(repeated)} occur more than once", "Give each its own name.")
    if set(names) != set(wanted) and len({name.casefold() for name in wanted}) == len(wanted):
        usual = {name.casefold(): name for name in wanted}
        names = [usual.get(name.casefold(), name) for name in names]
    place, known = {name: index for index, name in enumerate(names)}, set(wanted)
    absent, extra = (
        [name for name in wanted if name not in place],
        [name for name in names if name not in known],
    )
    if absent or extra or len(names) != len(wanted):
        parts = [
            f"{title} {listing(some, 4)}" for title, some in (("absent:", absent), ("extra:", extra)) if some
        ]
        raise InputError(
            f"The {len(names)} {what} are not the {len(wanted)} of {whose} ({'; '.join(parts)})",
            "Use one atlas throughout; if its regions go by number, name them with --atlas-labels.",
        )
    return np.array([place[name] for name in wanted], dtype=np.intp)
