"""The folder that ``extract`` writes, and the sidecar that says how its features were made."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.data.participants import ID, Sheet
from eigenbrain.errors import InputError
from eigenbrain.formats.writing import table_bytes
from eigenbrain.options.declaration import PathLike
from eigenbrain.storage.archive import archive_bytes, read_archive

#: The column that tells the rows of one ID apart.
SCAN = "scan_number"
PARTICIPANTS = "participants.tsv"
FEATURE_FILES = {"regional": "regional.csv", "connectomes": "connectomes.npz"}
_SIDECAR = ".schema"
EXTRACTED_FILES = (PARTICIPANTS, *(name + end for name in FEATURE_FILES.values() for end in ("", _SIDECAR)))


def with_sidecar(path: PathLike, description: Description) -> Description:
    """The atlas and preprocessing that ``extract`` recorded beside a file, if they still fit it."""
    sidecar = Path(f"{path}{_SIDECAR}")
    if not sidecar.is_file():
        return description
    recorded: Description = read_archive(sidecar, "schema")
    return (
        recorded
        if (recorded.regions, recorded.features) == (description.regions, description.features)
        else description
    )


def _participants(sheet: Sheet, scans: Sequence[str]) -> bytes:
    table = sheet.table
    kept = [c for c, name in enumerate(table.header) if c not in table.unusable and name not in ("", SCAN)]
    columns = {ID: sheet.ids} if table.find(ID) is None and not table.header[sheet.id_column] else {}
    columns |= {table.header[c]: table.text(c) for c in sorted(kept, key=lambda c: c != sheet.id_column)}
    return table_bytes([*columns, *[SCAN] * bool(scans)], zip(*columns.values(), *[scans] * bool(scans)))


def extracted_files(
    sheet: Sheet, data: Any, description: Description, frames: Array | None
) -> dict[str, bytes]:
    """The sheet, the features at full precision, and their description."""
    if description.kind == "graphs":
        raise InputError("Graphs have no features to extract", "Give the TU folder to evaluate as it is.")
    ids, name = sheet.ids.tolist(), FEATURE_FILES[description.kind]
    scans = [str(row + 1) for row in range(len(ids))] if len(set(ids)) < len(ids) else []
    if description.kind == "regional":
        header = [
            f"{region}__{feature}" for region in description.regions for feature in description.features
        ]
        keys = zip(ids, scans) if scans else zip(ids)
        rows = ([*key, *values] for key, values in zip(keys, data.reshape(len(ids), -1).tolist()))
        content = table_bytes([ID, *[SCAN] * bool(scans), *header], rows, ",")
    else:
        extras = {
            "ids": ids,
            "scans": scans,
            "regions": description.regions * description.named,
            "frames": frames,
        }
        arrays: Any = {
            key: np.array(values) for key, values in extras.items() if values is not None and len(values)
        }
        np.savez(buffer := io.BytesIO(), connectomes=data, **arrays)
        content = buffer.getvalue()
    return {
        PARTICIPANTS: _participants(sheet, scans),
        name: content,
        name + _SIDECAR: archive_bytes(description, "schema"),
    }
