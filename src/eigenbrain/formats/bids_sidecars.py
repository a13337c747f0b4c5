"""The JSON files in which BIDS, and converters such as dcm2niix, describe a scan."""

import json
import re
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from eigenbrain.errors import InputError
from eigenbrain.formats.files import opening, read_text
from eigenbrain.options.declaration import PathLike

#: A scan lies at most this far below its data set: subject, session and kind of scan.
_DEEPEST = 4
_CIFTI_KIND = re.compile(r"\.([dp](tseries|scalar|label|conn))$")


@dataclass(frozen=True)
class Sidecar:
    """What a scan's sidecars say. ``files`` ends with the nearest, whose fields win; it may be empty."""

    files: tuple[Path, ...]
    fields: dict[str, Any]

    def seconds(self, key: str) -> tuple[float, ...] | None:
        """A field that holds one length of time or several; None if it is absent."""
        stated = self.fields.get(key)
        if stated is None:
            return None
        numbers = stated if isinstance(stated, list) else [stated]
        if not numbers or not all(isinstance(each, Real) and 0 < float(each) < 1e9 for each in numbers):
            raise InputError(f"{key} is not in positive numbers", "Give it in seconds.", self.files[-1])
        return tuple(map(float, numbers))


def stem_of(path: PathLike) -> str:
    """A file's name without its extension, of which ``.nii.gz`` and ``.dtseries.nii`` are one each."""
    return _CIFTI_KIND.sub("", Path(Path(path).name.removesuffix(".gz")).stem)


def _from_the_top(innermost: Path) -> list[Path]:
    """The folders from the top of a BIDS data set down to one of them; none outside such a data set."""
    folders: list[Path] = []
    for folder in [innermost, *innermost.parents][:_DEEPEST]:
        folders.insert(0, folder)
        if (folder / "dataset_description.json").is_file():
            return folders
    return []


def may_have_sidecars(folder: PathLike) -> bool:
    """Whether any scan in a folder could have a sidecar."""
    return any(Path(folder).glob("*.json")) or bool(_from_the_top(Path(folder).absolute()))


def _inherited(path: Path) -> list[Path]:
    """In a BIDS data set, the sidecars whose names are part of a scan's name, from the top folder down."""
    parts = stem_of(path).split("_")
    files = []
    for folder in _from_the_top(path.absolute().parent):
        candidates = sorted(folder.glob("*.json"), key=lambda file: (file.stem.count("_"), file.name))
        for file in candidates:
            sidecar_parts = file.stem.split("_")
            if sidecar_parts[-1] == parts[-1] and set(sidecar_parts) < set(parts):
                files.append(file)
    return files


def read_sidecar(path: PathLike) -> Sidecar:
    """The sidecar beside a scan, over those that it inherits."""
    files = _inherited(Path(path))
    # Older tools keep the kind of a CIFTI file in its sidecar's name.
    beside = dict.fromkeys([Path(path).with_suffix(".json"), Path(path).with_name(f"{stem_of(path)}.json")])
    files += [file for file in beside if file.is_file()]
    fields: dict[str, Any] = {}
    for file in files:
        with opening(file, "a JSON sidecar"):
            fields.update(json.loads(read_text(file)))
    return Sidecar(tuple(files), fields)
