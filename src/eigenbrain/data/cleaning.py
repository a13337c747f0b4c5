"""How time series were cleaned. A model keeps this, and repeats it on new subjects."""

from typing import Literal

from eigenbrain.errors import listing
from eigenbrain.storage.records import record

FD_LIMIT = 0.5
#: fMRIPrep's high-pass regressors. Their number depends on the scan's length, and a short scan has none.
COSINES = "cosine*"
EVERY_COLUMN = "*"
#: Framewise displacement is a column of the confounds, follows from their motion, or is absent.
Displacement = Literal["column", "motion", "none"]


@record("cleaning")
class Cleaning:
    """What was asked for, and then what was really done. Format 1 recorded only the former."""

    confounds: bool = False
    #: Patterns. None at all means fMRIPrep's defaults, or every column of any other table.
    columns: tuple[str, ...] = ()
    fd_limit: float = FD_LIMIT
    high_pass: float | None = None
    low_pass: float | None = None

    #: The patterns of the confounds that were regressed out.
    regressors: tuple[str, ...] = ()
    displacement: Displacement | None = None
    #: Whether any frame was censored as not yet in the steady state, and any for lacking a value.
    censored_settling: bool = False
    censored_gaps: bool = False
    #: The distinct repetition times that filters used, in seconds.
    repetition_times: tuple[float, ...] = ()
    #: The tool that had denoised the series before they were read.
    denoised_by: str | None = None
    #: Whether any connectome rests on several runs.
    joined_runs: bool = False

    @property
    def filters(self) -> bool:
        """Whether there is a filter."""
        return bool(self.high_pass or self.low_pass)

    @property
    def censors_motion(self) -> bool:
        """Whether frames are known to have been held to ``fd_limit``."""
        return self.displacement in ("column", "motion")

    def is_like(self, other: "Cleaning") -> bool:
        """Whether both clean alike, as far as both say."""
        asked = ("confounds", "columns", "fd_limit", "high_pass", "low_pass")
        if any(getattr(self, name) != getattr(other, name) for name in asked):
            return False
        if self.displacement is None or other.displacement is None:
            return True
        same_regressors = set(self.regressors) - {COSINES} == set(other.regressors) - {COSINES}
        return same_regressors and self.censors_motion == other.censors_motion

    def describe(self) -> str:
        """The steps in a few words, for a message."""
        steps = []
        if self.confounds:
            steps.append(f"confounds regressed out ({self.regressor_text or 'the default columns'})")
        if self.confounds and self.displacement != "none":
            steps.append(f"a displacement limit of {self.fd_limit:g} mm")
        if self.high_pass:
            steps.append(f"a high-pass filter at {self.high_pass:g} Hz")
        if self.low_pass:
            steps.append(f"a low-pass filter at {self.low_pass:g} Hz")
        return "; ".join(steps) or "no cleaning"

    @property
    def regressor_text(self) -> str:
        """The confounds in words. Empty where they were not recorded."""
        patterns = self.regressors or self.columns
        if patterns == (EVERY_COLUMN,):
            return "every column of the confound files"
        return listing(patterns, len(patterns))
