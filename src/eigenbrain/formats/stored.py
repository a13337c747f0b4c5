"""An array as a file holds it, with whatever the file says about it."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

from eigenbrain.arrays import Array


@dataclass(frozen=True)
class Stored:
    """``values`` holds numbers; or, where a file's arrays differ in shape, one array in each element."""

    values: Array
    _: KW_ONLY
    #: What the file calls the rows and the columns of one scan's array.
    rows: tuple[str, ...] | None = None
    columns: tuple[str, ...] | None = None
    #: Whether those are region names even where they only count, as a spreadsheet's default headings do.
    titles_are_names: bool = False
    #: The columns that held text. Their values are NaN.
    text_columns: tuple[int, ...] = ()
    #: The tool whose layout was recognised, and what that says of the values.
    layout: str | None = None
    time_axis: int | None = None
    matrix_kind: str | None = None
    #: The repetition time in seconds.
    tr: float | None = None
    #: Whether the first axis is known to run over scans.
    is_stack: bool = False
    #: Lists beside the array, by key: perhaps IDs, sessions or region names. None if one cannot be read.
    lists: Mapping[str, tuple[str, ...] | None] = field(default_factory=dict)
