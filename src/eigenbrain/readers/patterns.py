"""File patterns such as ``derivatives/{id}/ses-*/*_pet.nii.gz``."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.matching import Item, bids_tags, loose, tag_name

_PLACEHOLDER = re.compile(r"\{[^{}/]+\}")
_TOKEN = re.compile(r"(\{[^{}/]+\}|\*\*/|\*|\?)")
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
#: Several stars that are not a whole folder name, and so mean one star.
_RUN_OF_STARS = re.compile(r"(?<!/)\*\*+|\*\*+(?!/)")
# Beside a wildcard, sub-1 must not take the files of sub-10, nor AD1 those of nAD1.
_BOUNDARY = r"(?!(?<=\d)\d)(?!(?<=[^\W\d_])[^\W\d_])"
_BIDS_SUBJECT = re.compile(r"sub-[a-zA-Z\d]+")


def has_placeholder(pattern: PathLike) -> bool:
    """Whether a path holds ``{id}`` or the name of another column."""
    return bool(_PLACEHOLDER.search(str(pattern)))


def _tokens(pattern: PathLike) -> list[str]:
    return [token for token in _TOKEN.split(Path(pattern).expanduser().as_posix()) if token]


def matching_files(pattern: PathLike) -> list[str]:
    """Every file that fits a pattern, whatever stands in its placeholders."""
    tokens = _tokens(pattern)
    parts = []
    for token in tokens:
        if has_placeholder(token):
            parts.append("*")
        elif token in _WILDCARDS:
            parts.append(token)
        else:
            parts.append(glob.escape(token))
    search = _RUN_OF_STARS.sub("*", "".join(parts))
    paths = glob.glob(search, recursive="**/" in tokens)  # noqa: PTH207
    # A wildcard also finds JSON sidecars, and both halves of a .hdr and .img pair.
    halves = {path.removesuffix("hdr") + "img" for path in paths if path.endswith(".hdr")}
    wanted = [path for path in paths if path not in halves and not path.endswith(".json")]
    return sorted(path.replace(os.sep, "/") for path in wanted)


def _regex(tokens: list[str], groups: Mapping[str, str]) -> str:
    """A regular expression in which ``groups`` stand for the placeholders."""
    parts = []
    for index, token in enumerate(tokens):
        if token not in groups:
            parts.append(_WILDCARDS.get(token) or re.escape(token))
            continue
        if tokens[index - 1 : index] == ["*"]:
            parts.append(_BOUNDARY)
        parts.append(groups[token])
        if tokens[index + 1 : index + 2] == ["*"]:
            parts.append(_BOUNDARY)
    return "".join(parts)


def _best_claims(names: Collection[str], path: str, exact: Collection[str]) -> list[str]:
    """Of the IDs that a path could hold, those that it does.

    In sub-12_run-1, the ID 12 has a better claim than 1; and A_1 has a better one than A.
    """
    subject = _BIDS_SUBJECT.search(Path(path).name)
    if subject:
        names = [name for name in names if name in subject[0] or subject[0] in name]
    longest = [
        name for name in names if not any(name in other and loose(name) != loose(other) for other in names)
    ]
    best_last = sorted(longest, key=lambda name: (name in exact, len(name)))
    return list({loose(name): name for name in best_last}.values())


class FilePattern:
    """A pattern applied to a sheet. ``{id}`` stands for the ID, and ``{name}`` for any other column."""

    def __init__(self, pattern: PathLike, sheet: Sheet) -> None:
        self._sheet = sheet
        self._tokens = _tokens(pattern)
        fields = list(dict.fromkeys(filter(has_placeholder, self._tokens)))
        if not fields:
            remedy = "Write {id} where the subject's ID goes, in quotes."
            raise InputError(f"The pattern {pattern} has no {{id}}", remedy)
        self._id_field = next((field for field in fields if field.lower() == "{id}"), None)
        self._columns = {field: sheet.text(field[1:-1]) for field in fields if field.lower() != "{id}"}
        self._fields = list(self._columns)
        if self._id_field:
            self._fields.insert(0, self._id_field)

    @cached_property
    def _paths(self) -> list[str]:
        return matching_files("".join(self._tokens))

    @cached_property
    def _verifier(self) -> re.Pattern[str]:
        """Matches the values of the fields and a path, joined by NUL, so that it is compiled only once."""
        values = "".join(f"(?P<f{index}>[^\0]*)\0" for index in range(len(self._fields)))
        groups = {field: f"(?P=f{index})" for index, field in enumerate(self._fields)}
        return re.compile(values + _regex(self._tokens, groups))

    def _fits(self, values: Sequence[str], path: str) -> bool:
        return bool(self._verifier.fullmatch("\0".join([*values, path])))

    def _item(self, identifier: str, path: str, values: Sequence[str]) -> Item:
        tags = {tag_name(field[1:-1]): value for field, value in zip(self._columns, values)}
        return Item(identifier, path, bids_tags(path) | tags)

    @cached_property
    def _around_id(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        """What comes before the first ``{id}``, and what after it."""
        place = self._tokens.index(str(self._id_field))
        anything = dict.fromkeys(self._fields, "[^/]+")
        head = re.compile(_regex(self._tokens[:place], anything))
        tail = re.compile(_regex(self._tokens[place + 1 :], anything))
        return head, tail

    def _possible_ids(self, path: str) -> set[str]:
        """Every part of a path that could stand where ``{id}`` does."""
        head, tail = self._around_id
        starts = [start for start in range(len(path)) if head.fullmatch(path, 0, start)]
        if not starts:
            return set()
        ends = [end for end in range(starts[0] + 1, len(path) + 1) if tail.fullmatch(path, end)]
        return {path[start:end] for start in starts for end in ends if start < end}

    def _items_by_columns(self) -> list[Item]:
        """Where the sheet names the files."""
        items = {}
        for identifier, *values in zip(self._sheet.ids, *self._columns.values()):
            filled = dict(zip(self._columns, values))
            literal = "".join(str(filled.get(token, token)) for token in self._tokens)
            candidates = [literal]
            if not Path(literal).is_file():
                candidates = [path for path in self._paths if values[0] in path]
            for path in candidates:
                if self._fits(values, path):
                    items[identifier, path] = self._item(identifier, path, values)
        return list(items.values())

    def _items_by_id(self) -> list[Item]:
        values_of_id = defaultdict(list)
        for identifier, *values in zip(self._sheet.ids, *self._columns.values()):
            values_of_id[loose(identifier)].append(values)
        exact = set(self._sheet.ids)
        items = []
        for path in self._paths:
            claims = {
                name: values
                for name in self._possible_ids(path)
                for values in values_of_id.get(loose(name), ())
                if self._fits([name, *values], path)
            }
            items += [self._item(name, path, claims[name]) for name in _best_claims(claims, path, exact)]
        return items

    @cached_property
    def items(self) -> list[Item]:
        """The files of the IDs in the sheet, each with the ID as its path spells it."""
        if self._id_field is None:
            return self._items_by_columns()
        return self._items_by_id()

    def unclaimed(self) -> dict[str, set[str]]:
        """The files that fit but belong to no ID of the sheet, each with the IDs that it could hold."""
        if self._id_field is None:
            return {}
        claimed = {item.place for item in self.items}
        known = set(map(loose, self._sheet.ids))
        ids_have_digits = all(re.search(r"\d", identifier) for identifier in self._sheet.ids)
        files = {}
        for path in self._paths:
            if path in claimed:
                continue
            names = self._possible_ids(path)
            # {id}.tsv also fits participants.tsv and sub-01_confounds.tsv, which are no other subject's.
            if ids_have_digits:
                names = {name for name in names if re.search(r"\d", name)}
            stems = {loose(name[: gap.start()]) for name in names for gap in re.finditer(r"[_.]|$", name)}
            if names and known.isdisjoint(stems):
                files[path] = names
        return files
