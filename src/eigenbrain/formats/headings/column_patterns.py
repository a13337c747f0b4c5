"""The columns that ``--columns`` and ``--drop`` name."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from eigenbrain.errors import InputError, listing
from eigenbrain.options.declaration import Names, names_of
from eigenbrain.options.inputs import InputOptions


def matching_columns(names: Sequence[str], pattern: str) -> list[int]:
    """The columns of this name, else those that fit it as a pattern with ``*``, ``?`` and ``[0-5]``.

    Case does not count.

    >>> matching_columns(["lh_a", "LH_b", "rh_a"], "lh_*")
    [0, 1]
    """
    wanted = pattern.casefold()
    keys = [name.casefold() for name in names]
    if wanted in keys:
        return [column for column, key in enumerate(keys) if key == wanted]
    return [column for column, key in enumerate(keys) if fnmatchcase(key, wanted)]


def matching_any(names: Sequence[str], patterns: Names | None) -> set[int]:
    """The columns that fit any of some patterns."""
    return {column for pattern in names_of(patterns) for column in matching_columns(names, pattern)}


def require_matches(names: Sequence[str], options: InputOptions) -> None:
    """Refuse a pattern of ``--columns`` or ``--drop`` that fits no column, since it is probably mistyped."""
    for option, patterns in (("--columns", options.columns), ("--drop", options.drop)):
        for pattern in names_of(patterns):
            if not matching_columns(names, pattern):
                cause = f"No column fits {pattern!r} of {option}"
                raise InputError(cause, f"The columns are {listing(names, 20)}.")


def wanted_columns(names: Sequence[str], options: InputOptions) -> set[int]:
    """The columns that ``--columns`` keeps, or else all; less those that ``--drop`` removes."""
    kept = set(range(len(names)))
    if options.columns:
        kept = matching_any(names, options.columns)
    return kept - matching_any(names, options.drop)
