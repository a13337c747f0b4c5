"""What the readers of volumes and of surfaces both say of their atlas."""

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
