"""What goes wrong with input, as data that can be listed."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from numbers import Integral, Real


@dataclass(frozen=True)
class Problem:
    """One fault in the input: what it is, what to do, and where."""

    cause: str
    remedy: str = ""
    file: object = None
    subject: str | None = None

    def __str__(self) -> str:
        subject = f"subject {self.subject}" if self.subject else None
        place = "".join(f"{part}: " for part in (self.file, subject) if part)
        return f"{place}{self.cause.rstrip('.')}. {self.remedy}".strip()


class InputError(ValueError):
    """Input that cannot be used. ``problems`` lists every fault that was found."""

    def __init__(
        self,
        cause: str | list[Problem],
        remedy: str = "",
        file: object = None,
        subject: str | None = None,
    ) -> None:
        self.problems = [Problem(cause, remedy, file, subject)] if isinstance(cause, str) else cause
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class EigenbrainWarning(UserWarning):
    """A fit succeeded, under settings that make it unreliable."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Items for a message, cut short when there are many."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a setting that is not one of its choices."""
    if not isinstance(value, str | bool) or value not in choices:
        raise InputError(f"{name} cannot be {value!r}", f"Choose from {listing(choices, 20)}.")


def require_numbers(name: str, value: object) -> None:
    """Refuse a setting that is neither a number nor a list of them."""
    items = value if isinstance(value, Iterable) and getattr(value, "ndim", None) != 0 else [value]
    if not all(isinstance(item, Real) for item in items):
        raise InputError(f"{name} cannot be {value!r}", "Give numbers.")


def require_number(
    name: str, value: object, above: float = 0, most: float = 1e300, whole: bool = False
) -> None:
    """Refuse a setting that is not a number in ``(above, most]``."""
    numeric = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (numeric and above < float(str(value)) <= most):
        ceiling = f" and at most {most:g}" if most < 1e300 else ""
        number = "a whole number" if whole else "a number"
        raise InputError(f"{name} cannot be {value!r}", f"Give {number} above {above:g}{ceiling}.")
