"""What several readers of scans say alike, for ``check`` and for the Methods text."""

from eigenbrain.data.choices import Basis
from eigenbrain.data.description import Description
from eigenbrain.readers.images.placement import LEAST_COVERAGE
from eigenbrain.readers.reading import Reading


def record_placing(reading: Reading, regions: Description, how: str, points: str) -> None:
    """Say ``how`` the atlas was put on each scan. ``points`` is "voxels" or "vertices"."""
    title = f"The atlas {regions.atlas_name}" if regions.atlas_name else "The atlas"
    method = (
        f"{title} ({len(regions.regions)} regions) was {how}. "
        f"Zero and NaN {points} were background, and a region with signal in under {LEAST_COVERAGE:.0%} "
        f"of its {points} was treated as missing."
    )
    reading.record("Background", f"zero and NaN {points}", "default", method)


def record_scaling(reading: Reading, description: Description, basis: Basis) -> None:
    """Say what each scan was divided by."""
    if description.scaling == "none":
        reading.record("Intensities", "as stored", basis, "Intensities were used as stored.")
    else:
        scaling = f"divided by {description.relative_to}"
        reading.record("Intensities", scaling, basis, f"Each scan was {scaling}.")
