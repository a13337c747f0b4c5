"""Where a cohort's files are, and how to read them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eigenbrain.errors import InputError, listing, require_choice, require_number
from eigenbrain.features.connectivity import CONNECTIVITIES, MATRIX_KINDS
from eigenbrain.io.files import PathLike

CLEANING_OPTIONS = (
    "connectivity",
    "confounds",
    "confound_columns",
    "fd_limit",
    "high_pass",
    "low_pass",
    "tr",
)
#: The options that hold the imaging data, and the other options that apply to each.
_APPLICABLE = {
    "images": ("atlas", "atlas_labels", "reference", *CLEANING_OPTIONS),
    "regional": ("atlas", "atlas_labels"),
    "timeseries": ("atlas", "atlas_labels", "time_axis", "variable", *CLEANING_OPTIONS),
    "connectomes": ("atlas", "atlas_labels", "variable", "matrices"),
    "graphs": (),
}
_TIME_AXES = {"rows": 0, "columns": 1, "0": 0, "1": 1, "first": 0, "last": 1}


def flag(name: str) -> str:
    """An option as the command line spells it."""
    return f"--{name.replace('_', '-')}"


def names_of(value: str | Sequence[Any] | None) -> tuple[str, ...]:
    """Names from a list, or from text with commas."""
    parts = value.split(",") if isinstance(value, str) else () if value is None else value
    return tuple(name for part in parts if (name := str(part).strip()))


@dataclass(frozen=True)
class Source:
    """The options of ``Cohort.read``, which mirror the command line's."""

    participants: Any = None
    id: str | None = None
    images: PathLike | None = None
    regional: PathLike | Sequence[PathLike] | None = None
    timeseries: PathLike | None = None
    connectomes: PathLike | None = None
    graphs: PathLike | None = None
    atlas: PathLike | None = None
    atlas_labels: PathLike | None = None
    reference: PathLike | None = None
    connectivity: str | None = None
    matrices: str | None = None
    time_axis: str | int | None = None
    variable: str | None = None
    confounds: PathLike | None = None
    confound_columns: str | Sequence[str] | None = None
    fd_limit: float | None = None
    high_pass: float | None = None
    low_pass: float | None = None
    tr: float | None = None
    skip_missing: bool = False
    #: With these, repeated scans are allowed, and unlabelled rows need no file.
    person: str | None = None
    label: str | None = None
    classes: str | Sequence[str] | None = None

    def given(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if getattr(self, name) not in (None, (), [])]

    @property
    def form(self) -> str:
        """Which option holds the imaging data."""
        forms = self.given(list(_APPLICABLE))
        if len(forms) != 1:
            cause = (
                f"{listing(map(flag, forms))} cannot be combined" if forms else "No imaging data were given"
            )
            raise InputError(cause, f"Give one of {listing(map(flag, _APPLICABLE))}.")
        return forms[0]

    @property
    def tables(self) -> list[PathLike]:
        return [self.regional] if isinstance(self.regional, str | os.PathLike) else list(self.regional or ())

    @property
    def frame_axis(self) -> int | None:
        return None if self.time_axis is None else _TIME_AXES[str(self.time_axis)]

    def check(self) -> None:
        """Refuse options that cannot work, or that would be ignored."""
        optional = sorted({name for names in _APPLICABLE.values() for name in names})
        if idle := [name for name in self.given(optional) if name not in _APPLICABLE[self.form]]:
            raise InputError(
                f"{listing(map(flag, idle))} does not apply to {flag(self.form)}", "Leave it out."
            )
        if self.form == "graphs" and self.participants is not None:
            raise InputError("--graphs takes no participants sheet", "The TU folder holds the labels.")
        if self.form != "graphs" and self.participants is None:
            raise InputError("No participants sheet was given", "Name it before the options.")
        choices = {"connectivity": CONNECTIVITIES, "matrices": MATRIX_KINDS, "time_axis": tuple(_TIME_AXES)}
        for name in self.given(list(choices)):
            require_choice(flag(name), str(getattr(self, name)), choices[name])
        for name in self.given(["fd_limit", "high_pass", "low_pass", "tr"]):
            require_number(flag(name), getattr(self, name), most=float("inf"))
