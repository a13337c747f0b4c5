"""Inputs on the rows of one sheet, before they become a cohort."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from eigenbrain.arrays import Array
from eigenbrain.data.inputs import Input
from eigenbrain.data.participants import Sheet


@dataclass(frozen=True)
class LeftOut:
    """The scans that a limit on motion or length left out: their rows of the sheet, and why."""

    sheet: Sheet
    reasons: Array


@dataclass(frozen=True)
class Gathered:
    """The sheet and every input have a row for each scan. ``hashes`` are those of the files read."""

    sheet: Sheet
    inputs: Mapping[str, Input]
    hashes: Mapping[str, str] = field(default_factory=dict)
    #: For each input, why each ID that lacks it does, where a reader said.
    lacking: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    left_out: LeftOut | None = None

    def take(self, rows: Array) -> Self:
        """Some of the scans."""
        inputs = {name: measured.take(rows) for name, measured in self.inputs.items()}
        return replace(self, sheet=self.sheet.take(rows), inputs=inputs)
