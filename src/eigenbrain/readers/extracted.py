"""The folder that ``extract`` writes, and the sidecar that says how its features were made."""

import hashlib
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from eigenbrain.data.description import Description
from eigenbrain.data.id_column import ID
from eigenbrain.data.inputs import Input
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError
from eigenbrain.formats.files import file_digest, opening
from eigenbrain.formats.tables.writing import table_bytes
from eigenbrain.options.declaration import PathLike
from eigenbrain.storage.archive import archive_bytes, read_archive
from eigenbrain.storage.records import record
from eigenbrain.storage.results import MANIFEST

#: The column that tells the rows of one ID apart.
SCAN = "scan_number"
PARTICIPANTS = "participants.tsv"
_SUFFIXES = {"regional": ".csv", "connectomes": ".npz"}
_SIDECAR = ".schema"
#: What connectomes may know of each scan. It is written beside the matrices.
SCAN_FACTS = ("frames", "mean_fd")


@record("sidecar")
class Sidecar:
    """How a file's features were made. ``digest`` is the SHA-256 of the file as it was written."""

    description: Description
    digest: str


def _manifest_digests(path: Path) -> list[str]:
    """A format-1 sidecar has no digest, but the manifest of its folder may have."""
    manifest = path.with_name(MANIFEST)
    if not manifest.is_file():
        return []
    with opening(manifest, "a manifest"):
        return list(json.loads(manifest.read_bytes()).get("extract", {}).get(path.name, []))


def with_sidecar(path: PathLike, description: Description, notes: list[str] | None = None) -> Description:
    """What ``extract`` recorded beside a file, unless the file has changed since. That joins ``notes``."""
    sidecar_path = Path(f"{path}{_SIDECAR}")
    if not sidecar_path.is_file():
        return description
    content = read_archive(sidecar_path, "schema")
    if isinstance(content, Sidecar):
        recorded = content.description
        digests = [content.digest]
    else:
        recorded = content
        digests = _manifest_digests(Path(path))
    is_rewritten = bool(digests) and file_digest(path) not in digests
    same_layout = recorded.regions == description.regions and recorded.features == description.features
    if same_layout and not is_rewritten:
        return recorded
    if notes is not None:
        notes.append(f"{sidecar_path} was not used: it does not describe the file as it is now.")
    return description


def reading_option(measured: Input) -> str:
    """The option that reads an input back."""
    option = measured.description.without_voxels().kind
    if option not in _SUFFIXES:
        remedy = "Give the TU folder to evaluate as it is, or ask for --measures."
        raise InputError("Graphs have no features to extract", remedy)
    return option


def file_names(inputs: Mapping[str, Input]) -> dict[str, str]:
    """Each input's file. A lone input's is called after the option that reads it."""
    if len(inputs) == 1:
        return {name: named_file(reading_option(each), each) for name, each in inputs.items()}
    return {name: named_file(name, each) for name, each in inputs.items()}


def named_file(name: str, measured: Input) -> str:
    """A file for an input, under a given name."""
    return re.sub(r"[^\w-]", "_", name) + _SUFFIXES[reading_option(measured)]


def _participants_bytes(sheet: Sheet, scan_numbers: Sequence[str]) -> bytes:
    table = sheet.table
    columns: dict[str, Any] = {}
    if table.find(ID) is None and not table.header[sheet.id_column]:
        columns[ID] = sheet.ids
    others = [column for column in range(len(table.header)) if column != sheet.id_column]
    for column in (sheet.id_column, *others):
        heading = table.header[column]
        if column not in table.unusable and heading not in ("", SCAN):
            columns[heading] = table.text(column)
    if scan_numbers:
        columns[SCAN] = scan_numbers
    return table_bytes(list(columns), zip(*columns.values()))


def _regional_bytes(measured: Input, ids: Sequence[str], scan_numbers: Sequence[str]) -> bytes:
    description = measured.description
    keys = {ID: ids}
    if scan_numbers:
        keys[SCAN] = scan_numbers
    headings = [f"{region}__{feature}" for region in description.regions for feature in description.features]
    values = measured.values.reshape(len(ids), -1).tolist()
    rows = ([*key, *row] for key, row in zip(zip(*keys.values()), values))
    return table_bytes([*keys, *headings], rows, delimiter=",")


def _connectome_bytes(measured: Input, ids: Sequence[str], scan_numbers: Sequence[str]) -> bytes:
    arrays: dict[str, Any] = {"connectomes": measured.values, "ids": np.array(ids)}
    if scan_numbers:
        arrays["scans"] = np.array(scan_numbers)
    if measured.description.named:
        arrays["regions"] = np.array(measured.description.regions)
    arrays |= {name: getattr(measured, name) for name in SCAN_FACTS if getattr(measured, name) is not None}
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def extracted_files(sheet: Sheet, inputs: Iterable[tuple[str, Input]]) -> dict[str, bytes]:
    """The sheet, and each file name's input at full precision with its sidecar, by file name."""
    has_repeats = len(set(sheet.ids)) < len(sheet.ids)

    def scan_numbers(rows: Sequence[int]) -> list[str]:
        if not has_repeats:
            return []
        return [str(row + 1) for row in rows]

    files = {PARTICIPANTS: _participants_bytes(sheet, scan_numbers(range(len(sheet.ids))))}
    for file_name, measured in inputs:
        if file_name.casefold() in map(str.casefold, files):
            raise InputError(f"Two inputs would be written as {file_name}", "Give them other names.")
        rows = np.flatnonzero(measured.available)
        write = _regional_bytes if reading_option(measured) == "regional" else _connectome_bytes
        content = write(measured.take(rows), sheet.ids[rows].tolist(), scan_numbers(rows.tolist()))
        sidecar = Sidecar(measured.description.without_voxels(), hashlib.sha256(content).hexdigest())
        files[file_name] = content
        files[file_name + _SIDECAR] = archive_bytes(sidecar, "schema")
    return files
