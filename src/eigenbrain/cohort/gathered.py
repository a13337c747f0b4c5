"""Inputs on the rows of one sheet, before they become a cohort."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from eigenbrain.data.inputs import Input
from eigenbrain.data.participants import Sheet


@dataclass(frozen=True)
class Gathered:
    """The sheet and every input have a row for each scan. ``hashes`` are those of the files read."""

    sheet: Sheet
    inputs: Mapping[str, Input]
    hashes: Mapping[str, str] = field(default_factory=dict)
