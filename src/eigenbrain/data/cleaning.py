"""How time series were cleaned. A model keeps this, and repeats it on new subjects."""

from eigenbrain.errors import listing
from eigenbrain.storage.records import record

FD_LIMIT = 0.5


@record("cleaning")
class Cleaning:
    """No ``columns`` means fMRIPrep's defaults, or all of any other table."""

    confounds: bool = False
    columns: tuple[str, ...] = ()
    fd_limit: float = FD_LIMIT
    high_pass: float | None = None
    low_pass: float | None = None

    def describe(self) -> str:
        """The steps in words."""
        steps = []
        if self.confounds:
            columns = (
                listing(self.columns, 30) or "motion, tissue and cosine regressors, or all given columns"
            )
            steps.append(f"confounds regressed out ({columns})")
            steps.append(f"frames with framewise displacement above {self.fd_limit:g} mm censored")
        if self.high_pass:
            steps.append(f"a high-pass filter at {self.high_pass:g} Hz")
        if self.low_pass:
            steps.append(f"a low-pass filter at {self.low_pass:g} Hz")
        return "; ".join(steps) or "no cleaning"
