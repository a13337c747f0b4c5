"""The columns that ``--columns`` and ``--drop`` name."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from eigenbrain.errors import InputError, listing
from eigenbrain.options.declaration import Names, names_of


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


def require_matches(names: Sequence[str], patterns: Names | None, option: str) -> None:
    """Refuse a pattern that fits no column, since it is probably mistyped."""
    for pattern in names_of(patterns):
        if not matching_columns(names, pattern):
            cause = f"No column fits {pattern!r} of {option}"
            raise InputError(cause, f"The columns are {listing(names, 20)}.")


def select_columns(names: Sequence[str], columns: Names | None, drop: Names | None) -> list[int]:
    """The positions, in the file's order, that ``--columns`` keeps and ``--drop`` does not remove.

    Without ``columns``, all are kept. A pattern that fits nothing is refused.
    """
    require_matches(names, columns, "--columns")
    require_matches(names, drop, "--drop")
    kept = set(range(len(names)))
    if names_of(columns):
        kept = matching_any(names, columns)
    kept -= matching_any(names, drop)
    if not kept:
        raise InputError("--drop leaves no column", "Drop fewer.")
    return sorted(kept)
