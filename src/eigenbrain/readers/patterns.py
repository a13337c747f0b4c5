"""File patterns such as ``derivatives/{id}/ses-*/*_pet.nii.gz``."""

import glob
import os
import re
from collections import defaultdict
from pathlib import Path

from eigenbrain.arrays import Array
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.matching import Item, bids_tags, loose, tag_name

_TOKEN = re.compile(r"(\{[^{}/]+\}|\*\*/|\*|\?)")
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
# Beside a wildcard, sub-1 must not take the files of sub-10, nor AD1 those of nAD1.
_BOUNDARY = r"(?!(?<=\d)\d)(?!(?<=[^\W\d_])[^\W\d_])"


def has_placeholder(pattern: PathLike) -> bool:
    return bool(re.search(r"\{[^{}/]+\}", str(pattern)))


def _regex(tokens: list[str], groups: dict[str, str]) -> str:
    parts = []
    for index, token in enumerate(tokens):
        part = groups.get(token) or _WILDCARDS.get(token) or re.escape(token)
        before, after = tokens[index - 1 : index] == ["*"], tokens[index + 1 : index + 2] == ["*"]
        parts.append(_BOUNDARY * before + part + _BOUNDARY * after if token in groups else part)
    return "".join(parts)


def find_files(pattern: PathLike, sheet: Sheet) -> list[Item]:
    """The files that a pattern gives for IDs in the sheet, each with the ID as its path spells it.

    ``{id}`` stands for the ID, and ``{name}`` for any other column.
    """
    tokens = [token for token in _TOKEN.split(Path(pattern).expanduser().as_posix()) if token]
    fields = list(dict.fromkeys(token for token in tokens if has_placeholder(token)))
    if not fields:
        raise InputError(
            f"The pattern {pattern} has no {{id}}", "Write {id} where the subject's ID goes, in quotes."
        )
    columns = {field: sheet.text(field[1:-1]) for field in fields if field.lower() != "{id}"}
    search = "".join("*" if t in fields else t if t in _WILDCARDS else glob.escape(t) for t in tokens)
    found = glob.glob(re.sub(r"(?<!/)\*\*+|\*\*+(?!/)", "*", search), recursive="**/" in tokens)  # noqa: PTH207
    # A wildcard also finds JSON sidecars, and both halves of a .hdr and .img pair.
    spare = {path.removesuffix("hdr") + "img" for path in found if path.endswith(".hdr")}
    paths = sorted(p.replace(os.sep, "/") for p in found if p not in spare and not p.endswith(".json"))
    if len(columns) == len(fields):  # The sheet names the files.
        return _by_columns(tokens, columns, sheet, paths)
    return _by_id(tokens, columns, sheet, paths)


def _verifier(tokens: list[str], fields: list[str]) -> re.Pattern[str]:
    """Matches the values of the fields and a path, joined by NUL, so that it is compiled only once."""
    values = "".join(f"(?P<f{index}>[^\0]*)\0" for index in range(len(fields)))
    return re.compile(
        values + _regex(tokens, {field: f"(?P=f{index})" for index, field in enumerate(fields)})
    )


def _tags(path: str, values: dict[str, str]) -> dict[str, str]:
    return bids_tags(path) | {tag_name(field[1:-1]): value for field, value in values.items()}


def _by_columns(tokens: list[str], columns: dict[str, Array], sheet: Sheet, paths: list[str]) -> list[Item]:
    verifier, items = _verifier(tokens, list(columns)), {}
    for identifier, *values in zip(sheet.ids, *columns.values()):
        literal = "".join(dict(zip(columns, values)).get(token, token) for token in tokens)
        candidates = [literal] if Path(literal).is_file() else [path for path in paths if values[0] in path]
        for path in candidates:
            if verifier.fullmatch("\0".join([*values, path])):
                items[identifier, path] = Item(identifier, path, _tags(path, dict(zip(columns, values))))
    return list(items.values())


def _by_id(tokens: list[str], columns: dict[str, Array], sheet: Sheet, paths: list[str]) -> list[Item]:
    first = next(index for index, token in enumerate(tokens) if token.lower() == "{id}")
    anything = dict.fromkeys([tokens[first], *columns], "[^/]+")
    head, tail = (re.compile(_regex(part, anything)) for part in (tokens[:first], tokens[first + 1 :]))
    verifier, rows = _verifier(tokens, list(anything)), defaultdict(list)
    for row, identifier in enumerate(sheet.ids):
        rows[loose(identifier)].append([values[row] for values in columns.values()])
    items, exact = [], set(sheet.ids)
    for path in paths:
        starts = [end for end in range(len(path)) if head.fullmatch(path, 0, end)]
        ends = (
            [start for start in range(starts[0] + 1, len(path) + 1) if tail.fullmatch(path, start)]
            if starts
            else []
        )
        claims = {
            name: values
            for name in {path[start:end] for start in starts for end in ends}
            for values in rows.get(loose(name), ())
            if verifier.fullmatch("\0".join([name, *values, path]))
        }
        # In sub-12_run-1, the ID 12 has the better claim than 1; and A_1 a better one than A.
        subject = re.search(r"sub-[a-zA-Z\d]+", path.rpartition("/")[2])
        names = [name for name in claims if not subject or name in subject[0] or subject[0] in name]
        names = [
            name
            for name in names
            if not any(name in other and loose(name) != loose(other) for other in names)
        ]
        best = {loose(name): name for name in sorted(names, key=lambda name: (name in exact, len(name)))}
        items += [Item(name, path, _tags(path, dict(zip(columns, claims[name])))) for name in best.values()]
    return items
