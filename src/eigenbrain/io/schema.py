"""What a cohort's numbers mean and how they were made. A model keeps this, and demands it of new subjects."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from eigenbrain.arrays import Array, Kind
from eigenbrain.errors import InputError, listing
from eigenbrain.io.atlas import Atlas
from eigenbrain.io.cleaning import Cleaning
from eigenbrain.records import record


@record
class Schema:
    """A field is None where it does not apply, or where the files did not say."""

    kind: Kind
    regions: tuple[str, ...] = ()
    #: False where the regions are only numbered, by their place in the files.
    named: bool = True
    features: tuple[str, ...] = ()
    #: Regions x 3, in millimetres.
    coordinates: Array | None = None
    atlas: Atlas | None = None
    #: What intensities were divided by: in words, and as a mask unless it is the whole atlas.
    relative_to: str | None = None
    reference: Atlas | None = None
    connectivity: str | None = None
    cleaning: Cleaning | None = None
    #: What the matrices hold once read.
    matrices: str | None = None
    #: The diagonal with which files hold Fisher's z: "any", "not one" or "never". None if not known.
    z_diagonal: str | None = None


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
