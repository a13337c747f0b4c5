"""The files of a BIDS folder, by the entities in their names."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

#: The entities in which the runs of one session differ.
RUN_ENTITIES = ("run", "dir")
#: The entities that processing adds to the name of a recording.
_DERIVED = {"space", "cohort", "res", "den", "desc", "atlas", "stat", "pvc", "label", "echo", "part"}
#: Tools have changed these names between releases.
SYNONYMS = {"seg": "atlas", "ref": "label"}
_SUFFIXES = ("bold", "pet", "timeseries", "regressors", "motion", "outliers", "tacs")
_ENDINGS = tuple(f"_{suffix}." for suffix in _SUFFIXES)


@dataclass(frozen=True)
class BidsFile:
    """A file such as ``sub-01_task-rest_desc-preproc_bold.nii.gz``. ``extension`` has no leading dot."""

    path: str
    entities: Mapping[str, str]
    suffix: str
    extension: str

    def get(self, entity: str) -> str:
        """An entity's label; an empty string if the name lacks it."""
        return self.entities.get(entity, "")

    @property
    def recording(self) -> frozenset[tuple[str, str]]:
        """What all the files that were made from one run have in common."""
        return frozenset(pair for pair in self.entities.items() if pair[0] not in _DERIVED)


def parse_file(path: str) -> BidsFile:
    """A file by its name."""
    from nilearn.interfaces.bids import parse_bids_filename

    parts = parse_bids_filename(path)
    entities = {SYNONYMS.get(key, key): label or "" for key, label in parts["entities"].items()}
    return BidsFile(path.replace(os.sep, "/"), entities, parts["suffix"], parts["extension"])


def _is_wanted(name: str) -> bool:
    """A first look, since XCP-D writes hundreds of files for each run."""
    ending = name[name.rfind("_") :]
    return name.startswith("sub-") and ending.startswith(_ENDINGS) and not name.endswith(".json")


def subject_files(root: Path) -> list[BidsFile]:
    """The scans and tables of every subject, with or without sessions."""
    patterns = [f"sub-*/{sessions}{kind}" for sessions in ("", "ses-*/") for kind in ("func", "pet")]
    folders = sorted(folder for pattern in patterns for folder in root.glob(pattern) if folder.is_dir())
    paths = (path for folder in folders for path in sorted(folder.iterdir()) if _is_wanted(path.name))
    # An image that was unpacked beside its original, as SPM demands, is no second run.
    once = {str(path).removesuffix(".gz"): str(path) for path in paths}
    return [parse_file(path) for path in once.values()]


def by_recording(files: Iterable[BidsFile]) -> dict[frozenset[tuple[str, str]], str]:
    """The path of each file, under the run that it belongs to."""
    return {file.recording: file.path for file in files}
