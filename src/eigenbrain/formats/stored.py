"""An array as a file holds it, with whatever the file says about its axes."""

from dataclasses import dataclass

from eigenbrain.arrays import Array


@dataclass(frozen=True)
class Stored:
    """``rows`` and ``columns`` are region names. A stack from ``extract`` also has ``ids`` and ``frames``."""

    values: Array
    rows: tuple[str, ...] | None = None
    columns: tuple[str, ...] | None = None
    time_axis: int | None = None
    tr: float | None = None
    ids: tuple[str, ...] | None = None
    scans: tuple[str, ...] | None = None
    frames: Array | None = None
