"""The options of one input: where its files are, and how to read them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from eigenbrain.errors import InputError, require_choice, require_number
from eigenbrain.options.declaration import Names, PathLike, option
from eigenbrain.options.in_memory import is_path
from eigenbrain.spelling import flag

CONNECTIVITIES = ("correlation", "partial", "covariance")
MATRIX_KINDS = ("correlation", "fisher-z", "covariance", "weights")
CLEANING_OPTIONS = (
    "connectivity",
    "confounds",
    "confound_columns",
    "fd_limit",
    "high_pass",
    "low_pass",
    "tr",
)
_REGIONS = ("atlas", "atlas_labels")
_COLUMNS = ("columns", "drop")
#: The forms that an input can come in, each with the other options that apply to it.
APPLICABLE = {
    "bids": ("task", "space", "select", *_REGIONS, *_COLUMNS, "reference", *CLEANING_OPTIONS),
    "images": (*_REGIONS, "reference", "frames", *CLEANING_OPTIONS),
    "regional": (*_REGIONS, *_COLUMNS),
    "timeseries": (*_REGIONS, *_COLUMNS, "time_axis", "variable", *CLEANING_OPTIONS),
    "connectomes": (*_REGIONS, "variable", "matrices", "symmetrise"),
    "graphs": (),
}
_TIME_AXES = {"rows": 0, "columns": 1, "0": 0, "1": 1, "first": 0, "last": 1}
_CHOICES = {
    "connectivity": CONNECTIVITIES,
    "matrices": MATRIX_KINDS,
    "time_axis": tuple(_TIME_AXES),
    "frames": ("average", "series", "subjects"),
}


@dataclass(frozen=True, kw_only=True)
class InputOptions:
    """One input. Exactly one of the first six fields is set, unless its values came from memory."""

    bids: PathLike | None = option(
        "An output folder of fMRIPrep, XCP-D or PETPrep.", panel="Inputs", metavar="DIR"
    )
    images: Any = option(
        "NIfTI or dense CIFTI files, such as 'scans/{id}.nii.gz'.", panel="Inputs", metavar="PATTERN"
    )
    regional: PathLike | list[PathLike] | tuple[PathLike, ...] | None = option(
        "A table of regional values, or a pattern with a table for each scan. Several are joined.",
        panel="Inputs",
        metavar="TABLE",
    )
    timeseries: Any = option(
        "Regional time series, a file for each scan; or one stack.", panel="Inputs", metavar="PATTERN"
    )
    connectomes: PathLike | None = option(
        "Matrices or edge lists, a file for each scan; or one stack, or a table with a row of edges a scan.",
        panel="Inputs",
        metavar="PATTERN",
    )
    graphs: PathLike | None = option(
        "Graphs in the TU format, without a sheet.", panel="Inputs", metavar="FOLDER"
    )
    atlas: Any = option(
        "A label image, a dlabel file, or a name: schaefer100 to schaefer1000, aal, harvard-oxford.",
        panel="Inputs",
        metavar="FILE",
    )
    atlas_labels: Any = option(
        "Region names: TSV, text, XML or a lookup table.", panel="Inputs", metavar="FILE"
    )
    task: str | None = option("The task to take from a BIDS folder.", panel="Inputs", metavar="LABEL")
    space: str | None = option(
        "The space to take from a BIDS folder. Default: that of the atlas.", panel="Inputs", metavar="LABEL"
    )
    select: Names | None = option(
        "Other parts of BIDS file names to take, such as ses-1,acq-mb.",
        panel="Inputs",
        metavar="ENTITIES",
        type="names",
    )
    columns: Names | None = option(
        "Only these columns are regions; * is a wildcard.", panel="Reading", metavar="PATTERNS", type="names"
    )
    drop: Names | None = option(
        "These columns are not regions; * is a wildcard.", panel="Reading", metavar="PATTERNS", type="names"
    )
    reference: Any = option(
        "Divide 3D scans by this mask or regions A,B; or none. Default: the atlas.",
        panel="Reading",
        metavar="MASK",
    )
    frames: str | None = option(
        "What 4D images hold: frames to average (average), time series (series), or a scan for each row of "
        "the sheet (subjects).",
        panel="Reading",
        metavar="USE",
    )
    connectivity: str | None = option(
        "correlation (default), partial or covariance.", panel="Reading", metavar="KIND"
    )
    matrices: str | None = option(
        "correlation, fisher-z, covariance or weights. Default: from the values.",
        panel="Reading",
        metavar="KIND",
    )
    symmetrise: bool = option(
        "Average directed matrices, as from tractography, with their transposes.",
        panel="Reading",
        type="switch",
        default=False,
    )
    time_axis: str | int | None = option(
        "rows or columns, where the files do not show it.", panel="Reading", metavar="AXIS"
    )
    variable: str | None = option(
        "The array, struct field or AFNI matrix to take from a file of several.",
        panel="Reading",
        metavar="NAME",
    )
    confounds: Any = option(
        "Confounds to regress out: fMRIPrep's tables, or SPM's or FSL's motion files.",
        panel="Reading",
        metavar="PATTERN",
    )
    confound_columns: Names | None = option(
        "Which confounds; * and [0-5] are wildcards. Default: motion, CSF, white matter and cosines.",
        panel="Reading",
        metavar="A,B",
        type="names",
    )
    fd_limit: float | None = option(
        "Censor frames that moved more than this. Default: 0.5, if the confounds list displacement.",
        panel="Reading",
        metavar="MM",
        type="number",
    )
    high_pass: float | None = option(
        "Filter out slower change.", panel="Reading", metavar="HZ", type="number"
    )
    low_pass: float | None = option("Filter out faster change.", panel="Reading", metavar="HZ", type="number")
    tr: float | None = option(
        "The repetition time, for filters. Default: from the sidecar or the image.",
        panel="Reading",
        metavar="SECONDS",
        type="number",
    )
    #: The options that came without a name and went to other inputs too, and so need not fit this one.
    shared: tuple[str, ...] = ()

    def given_alone(self, names: Iterable[str]) -> list[str]:
        """Those of some options that were set for this input alone."""
        return [name for name in self.given(names) if name not in self.shared]

    def given(self, names: Iterable[str]) -> list[str]:
        """Those of some options that were set."""
        return [name for name in names if is_given(getattr(self, name))]

    @property
    def form(self) -> str:
        """Which option holds the data."""
        return self.given(APPLICABLE)[0]

    @property
    def tables(self) -> list[PathLike]:
        """The files of ``--regional``."""
        if self.regional is None:
            return []
        if isinstance(self.regional, list | tuple):
            return list(self.regional)
        return [self.regional]

    @property
    def frame_axis(self) -> int | None:
        """The axis of ``--time-axis``."""
        if self.time_axis is None:
            return None
        return _TIME_AXES[str(self.time_axis)]

    def check(self) -> None:
        """Refuse values that cannot work."""
        for name in self.given(["bids", "regional", "connectomes", "graphs"]):
            if not all(map(is_path, self.tables or [getattr(self, name)])):
                raise InputError(f"{flag(name)} takes paths", "Give values in memory to Cohort.from_arrays.")
        for name in self.given(_CHOICES):
            require_choice(flag(name), str(getattr(self, name)), _CHOICES[name])
        for name in self.given(["fd_limit", "high_pass", "low_pass", "tr"]):
            require_number(flag(name), getattr(self, name), most=float("inf"))


def is_given(value: object) -> bool:
    """Whether an option has a value. The number 0 is one."""
    if isinstance(value, list | tuple | dict):
        return bool(value)
    return value is not None and value is not False
