"""The reader's record of what it took for what. ``check`` prints it, and the Methods text draws on it."""

from dataclasses import dataclass
from typing import Literal

#: An option said so; a known layout, sidecar, atlas or model did; only one reading fits; or nothing said.
Basis = Literal["stated", "recognised", "only reading", "default"]


@dataclass(frozen=True)
class Choice:
    """One decision about meaning, such as ``Choice("Time axis", "rows", "recognised")``."""

    topic: str
    value: str
    basis: Basis
    #: A sentence for the Methods text, where the choice shaped the values.
    method: str = ""
