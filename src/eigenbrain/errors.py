"""What goes wrong with input, as data that can be listed."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from numbers import Integral, Real

from eigenbrain.spelling import spelt

_NO_CEILING = 1e300


@dataclass(frozen=True)
class Problem:
    """One fault in the input. ``cause`` and ``remedy`` spell options as the caller would type them."""

    written_cause: str
    written_remedy: str = ""
    file: object = None
    subject: str | None = None

    @property
    def cause(self) -> str:
        """What is wrong."""
        return spelt(self.written_cause)

    @property
    def remedy(self) -> str:
        """What to do about it."""
        return spelt(self.written_remedy)

    def __str__(self) -> str:
        place = ""
        if self.file:
            place += f"{self.file}: "
        if self.subject:
            place += f"subject {self.subject}: "
        return f"{place}{self.cause.rstrip('.')}. {self.remedy}".strip()


class InputError(ValueError):
    """Input that cannot be used.

    Parameters
    ----------
    cause : str or list of Problem
        What is wrong, or several faults at once.
    remedy : str
        What to do about it.
    file, subject : optional
        Where the fault is.

    Attributes
    ----------
    problems : list of Problem
        Every fault that was found, each with its ``cause``, ``remedy``, ``file`` and ``subject``.
    """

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


@dataclass
class Findings:
    """What reading has turned up so far, so that every problem is reported at once."""

    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: The ID of each row that is left out, and why.
    excluded: list[tuple[str, str]] = field(default_factory=list)

    def add(self, error: InputError, file: object = None, subject: str | None = None) -> None:
        """Keep an error's problems, giving a place to those that have none."""
        for problem in error.problems:
            placed = replace(problem, file=problem.file or file, subject=problem.subject or subject)
            self.problems.append(placed)

    @contextmanager
    def collecting(self, file: object = None, subject: str | None = None) -> Iterator[None]:
        """A block whose input error is kept for later instead of raised."""
        try:
            yield
        except InputError as error:
            self.add(error, file, subject)

    def raise_problems(self) -> None:
        """Raise every problem so far as one error, if there is any."""
        if self.problems:
            raise InputError(list(dict.fromkeys(self.problems)))


def listing(items: Iterable[object], most: int = 8) -> str:
    """Items for a message, cut short when there are many."""
    names = [str(item) for item in items]
    text = ", ".join(names[:most])
    if len(names) > most:
        text += f" and {len(names) - most} more"
    return text


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a setting that is not one of its choices."""
    if not isinstance(value, str | bool) or value not in choices:
        raise InputError(f"{name} cannot be {value!r}", f"Choose from {listing(choices, 20)}.")


def require_numbers(name: str, value: object) -> None:
    """Refuse a setting that is neither a number nor a list of them."""
    items: Iterable[object] = [value]
    if isinstance(value, Iterable) and getattr(value, "ndim", None) != 0:
        items = value
    if not all(isinstance(item, Real) for item in items):
        raise InputError(f"{name} cannot be {value!r}", "Give numbers.")


def require_number(
    name: str, value: object, above: float = 0, most: float = _NO_CEILING, whole: bool = False
) -> None:
    """Refuse a setting that is not a number in ``(above, most]``."""
    numeric = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if numeric and above < float(str(value)) <= most:
        return
    wanted = f"a whole number above {above:g}" if whole else f"a number above {above:g}"
    if most < _NO_CEILING:
        wanted += f" and at most {most:g}"
    raise InputError(f"{name} cannot be {value!r}", f"Give {wanted}.")


def by_reason(excluded: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """The IDs that were left out for each reason."""
    groups: dict[str, list[str]] = {}
    for name, reason in excluded:
        groups.setdefault(reason, []).append(name)
    return groups
