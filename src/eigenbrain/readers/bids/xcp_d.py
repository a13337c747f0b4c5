"""What is particular to XCP-D: its concatenated runs, its two formats, and its copies of its atlases."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from eigenbrain.data.description import Description
from eigenbrain.errors import Findings, InputError, listing
from eigenbrain.readers.bids.files import RUN_ENTITIES, BidsFile, parse_file
from eigenbrain.readers.reading import Reading, Scan
from eigenbrain.readers.regions import stated_regions, with_atlas

_ATLAS_FOLDERS = ("atlases", "sourcedata/atlases")


def in_one_format(tables: Sequence[BidsFile]) -> list[BidsFile]:
    """Parcellated CIFTI only where the same series is not also a TSV file."""

    def series_of(file: BidsFile) -> tuple[object, ...]:
        return file.recording, file.get("space"), file.get("atlas")

    as_text = {series_of(file) for file in tables if file.extension == "tsv"}
    return [file for file in tables if file.extension == "tsv" or series_of(file) not in as_text]


def without_concatenations(files: Sequence[BidsFile]) -> list[BidsFile]:
    """XCP-D names a concatenation like its runs, but without what tells them apart."""

    def run_of(file: BidsFile) -> set[str]:
        return {f"{entity}-{file.get(entity)}" for entity in RUN_ENTITIES if file.get(entity)}

    runs = defaultdict(list)
    for file in files:
        runs[file.get("sub"), file.get("ses")].append(run_of(file))
    return [
        file
        for file in files
        if not any(run_of(file) < other for other in runs[file.get("sub"), file.get("ses")])
    ]


def record_censoring(reading: Reading, scans: Sequence[Scan]) -> None:
    """Say how many frames XCP-D marked as outliers, and which scans do not tell."""
    outliers = {scan: reading.companions[scan.place].outliers for scan in scans}
    marked = [each for each in outliers.values() if each is not None]
    unknown = dict.fromkeys(scan.id for scan, each in outliers.items() if each is None)
    if marked:
        value = f"those in XCP-D's outliers.tsv: {sum(each.sum() for each in marked)} in all"
        method = "Frames that XCP-D had marked as outliers were left out."
        reading.record("Frames censored", value, "recognised", method)
    if unknown:
        reading.findings.notes.append(
            f"There is no *_outliers.tsv for {listing(unknown)}, so any frames that XCP-D interpolated count."
        )


def _atlas_files(root: Path, table: BidsFile) -> tuple[str | None, str | None]:
    """The label image and the table of names that belong to a series, where the folder has them."""
    paths = sorted(path for name in _ATLAS_FOLDERS for path in (root / name).glob("*/*_dseg.*"))
    files = [file for file in map(parse_file, map(str, paths)) if file.get("atlas") == table.get("atlas")]
    in_space = [file for file in files if (file.get("space") or file.get("tpl")) in ("", table.get("space"))]
    image = next((file.path for file in in_space if file.extension in ("nii.gz", "nii")), None)
    names = next((file.path for file in in_space if file.extension == "tsv"), None)
    return image, names


def on_own_atlas(reading: Reading, root: Path, table: BidsFile, description: Description) -> Description:
    """The regions with the networks and coordinates of XCP-D's copy of their atlas, where that fits."""
    image, names = _atlas_files(root, table)
    for atlas in dict.fromkeys([image, None]):
        options = replace(reading.options, atlas=atlas, atlas_labels=names)
        apart = replace(reading, options=options, choices=[], findings=Findings())
        try:
            described = with_atlas(description, stated_regions(apart, "connectomes"))
        except InputError:  # Resampling can leave a small parcel without a voxel.
            continue
        return replace(described, regions=description.regions)
    return description
