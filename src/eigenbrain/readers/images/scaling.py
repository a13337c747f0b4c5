"""What the intensities of 3D scans are divided by."""

from dataclasses import dataclass
from typing import Any

from eigenbrain.data.atlas import Atlas
from eigenbrain.data.description import Scaling
from eigenbrain.readers.atlas.reference import read_reference, reference_name


@dataclass(frozen=True)
class Divisor:
    """A kind of scaling. A reference region comes with its mask, and with its name as given."""

    scaling: Scaling
    mask: Atlas | None = None
    name: str | None = None


def declines_scaling(reference: Any) -> bool:
    """Whether the ``reference`` option asks for values as they are stored."""
    return isinstance(reference, str) and reference.lower() == "none"


def divisor_for(reference: Any, atlas: Atlas) -> Divisor:
    """What the ``reference`` option asks for."""
    if reference is None:
        return Divisor("atlas-mean")
    if declines_scaling(reference):
        return Divisor("none")
    return Divisor("reference", read_reference(reference, atlas), reference_name(reference))
