"""A Python caller's own splits, as the value of ``cv``."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, repr=False)
class Splitter:
    """Holds an object with scikit-learn's ``split``, or an iterable of (training rows, test rows)."""

    given: Any

    def __repr__(self) -> str:
        # A splitter that prints an array, or its address, is only named.
        if not hasattr(self.given, "split"):
            return "the given splits"
        text = " ".join(repr(self.given).split())
        if "array(" in text or " at 0x" in text:
            return type(self.given).__name__
        return text


def split_option(cv: Any) -> Any:
    """``cv`` as a plan holds it: splits are wrapped, and text and numbers stay as they are."""
    if not isinstance(cv, str | bytes) and (hasattr(cv, "split") or isinstance(cv, Iterable)):
        return Splitter(cv)
    return cv
