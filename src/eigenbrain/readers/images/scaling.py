"""What the intensities of 3D scans are divided by."""

from dataclasses import dataclass
from pathlib import Path

from eigenbrain.data.atlas import Atlas
from eigenbrain.data.description import Scaling
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.atlas import read_reference


@dataclass(frozen=True)
class Divisor:
    """A kind of scaling. A reference region comes with its mask, and with its name as given."""

    scaling: Scaling
    mask: Atlas | None = None
    name: str | None = None


def divisor_for(reference: PathLike | None, atlas: Atlas) -> Divisor:
    """What the ``reference`` option asks for."""
    if reference is None:
        return Divisor("atlas-mean")
    if str(reference).lower() == "none":
        return Divisor("none")
    return Divisor("reference", read_reference(reference, atlas), Path(reference).name)
