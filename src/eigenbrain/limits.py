"""Sizes past which input is refused, before memory is set aside for it."""

from eigenbrain.errors import InputError

GIB = 2**30
LIMITS = {
    "subjects": 100_000,
    "regions": 5_000,
    "frames": 100_000,
    "voxels in a volume": 512**3,
    "bytes of text or spreadsheet": GIB,
    "bytes of array data": 16 * GIB,
    "bytes of image data": 64 * GIB,
}


def require_within(what: str, count: float, file: object = None) -> None:
    """Refuse a count that is past its limit."""
    if count > LIMITS[what]:
        raise InputError(
            f"{int(count):,} {what} is past the limit of {LIMITS[what]:,}",
            "Check that this is the right file and that it is not damaged.",
            file,
        )
