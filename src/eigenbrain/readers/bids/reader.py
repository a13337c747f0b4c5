"""The reader of ``--bids``: it chooses the files, and hands them to the reader of images or of series."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from eigenbrain.errors import InputError, listing
from eigenbrain.options.in_memory import is_path
from eigenbrain.options.inputs import CLEANING_OPTIONS
from eigenbrain.readers.atlas import known_name
from eigenbrain.readers.atlas.catalogue import ATLAS_NAMES
from eigenbrain.readers.bids import choosing, xcp_d
from eigenbrain.readers.bids.companions import with_confounds, with_motion
from eigenbrain.readers.bids.curves import read_curves
from eigenbrain.readers.bids.files import BidsFile, parse_file
from eigenbrain.readers.bids.layouts import Folder, Layout, open_folder
from eigenbrain.readers.bids.spaces import in_fitting_space
from eigenbrain.readers.bids.visits import of_the_sheet, scans_of
from eigenbrain.readers.images.reader import read_scans
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.timeseries.files import read_scan_files
from eigenbrain.readers.timeseries.reader import stored_to_connectomes

_CLEANING = [name for name in CLEANING_OPTIONS if name not in ("connectivity", "tr")]


def _require_like_the_model(reading: Reading, layout: Layout) -> None:
    trained = reading.like
    if trained is None:
        return
    if layout.is_pet == (trained.kind == "connectomes"):
        cause = f"The model takes {trained.kind} input, which {layout.tool}'s output does not give"
        raise InputError(cause, "Give data like its training data.")
    cleaning = trained.cleaning
    if cleaning is None:
        return
    if cleaning.denoised_by and not layout.is_denoised:
        cause = f"The model was trained on series that {cleaning.denoised_by} had denoised, and these are not"
        raise InputError(cause, f"Run {cleaning.denoised_by} on them first.")
    if layout.is_denoised and (cleaning.confounds or cleaning.filters):
        cause = (
            f"The model cleans series itself ({cleaning.describe()}), and {layout.tool} has denoised these"
        )
        raise InputError(cause, f"Give the folder that {layout.tool} started from.")


def _own_atlas(reading: Reading, tables: Sequence[BidsFile]) -> str | None:
    """The tool's own atlas that ``--atlas`` names, by its label or by its file."""
    atlas = reading.options.atlas
    if not is_path(atlas) or not tables:
        return None
    label = str(atlas).removeprefix("seg-").removeprefix("atlas-")
    if Path(atlas).is_file():
        label = parse_file(str(atlas)).get("atlas") if "_dseg." in Path(atlas).name else ""
    is_elsewhere = Path(atlas).suffix or Path(atlas).exists() or known_name(atlas)
    if is_elsewhere and not choosing.having(tables, "atlas", label):
        return None
    return label


def _takes_tables(reading: Reading, images: Sequence[BidsFile], tables: Sequence[BidsFile]) -> bool:
    """The tool's own tables serve, unless another atlas is to be laid on its images."""
    if not (images and tables):
        return bool(tables)
    if reading.options.atlas is not None:
        return _own_atlas(reading, tables) is not None
    if "atlas" in choosing.stated_entities(reading.options) | choosing.trained_entities(reading):
        return True
    return reading.like is None or reading.like.parcellation is None


def _chosen_tables(reading: Reading, tables: Sequence[BidsFile]) -> list[BidsFile]:
    trained = choosing.trained_entities(reading)
    label = _own_atlas(reading, tables)
    if label is not None:
        tables = choosing.with_stated(tables, {"atlas": label})
        reading.options = replace(reading.options, atlas=None)
    elif "atlas" in trained and not choosing.having(tables, "atlas", trained["atlas"]):
        labels = listing(choosing.labels_of(tables, "atlas"), 30)
        cause = f"The model was trained on the atlas {trained['atlas']}, and this folder has {labels}"
        raise InputError(cause, "Run the tool with the model's atlas.")
    tables = choosing.with_one(tables, "atlas", trained.get("atlas"))
    reading.record("Atlas", tables[0].get("atlas"), "stated" if label else "recognised")
    tables = choosing.of_one_measure(reading, xcp_d.in_one_format(tables))
    return choosing.with_one(tables, "space", trained.get("space"))


def _chosen_images(reading: Reading, layout: Layout, images: Sequence[BidsFile]) -> list[BidsFile]:
    if reading.options.atlas is None and (reading.like is None or reading.like.parcellation is None):
        cause = f"{layout.tool}'s images need an atlas"
        raise InputError(cause, f"Give --atlas: a label image, or {ATLAS_NAMES}.")
    reading.refuse_idle(["columns", "drop"], "images")
    return choosing.of_one_measure(reading, in_fitting_space(reading, images))


def _chosen_files(reading: Reading, folder: Folder) -> list[BidsFile]:
    """The sheet's scans of one kind: all images, or all tables."""
    layout = folder.layout
    files = of_the_sheet(reading, folder.holding(layout.is_image) + folder.holding(layout.is_table))
    images = list(filter(layout.is_image, files))
    tables = list(filter(layout.is_table, files))
    stated = choosing.stated_for(reading, files)
    if _takes_tables(reading, images, tables):
        files = _chosen_tables(reading, choosing.with_stated(tables, stated))
    else:
        files = _chosen_images(reading, layout, choosing.with_stated(images, stated))
    files = choosing.of_one_version(reading, files)
    if layout.is_denoised:
        return xcp_d.without_concatenations(files)
    return files


def _read_preprocessed(reading: Reading, folder: Folder, scans: Mapping[Scan, BidsFile]) -> Loaded:
    """fMRIPrep's images, with the confounds beside them unless an option or the model says otherwise."""
    confounds = reading.options.confounds
    trained = reading.trained_cleaning
    is_declined = isinstance(confounds, str) and confounds.casefold() == "none"
    follows_model = confounds is None and trained is not None and not trained.confounds
    if follows_model:
        reading.findings.notes.append(
            "No confounds were regressed out, since none were in training. If the training series had been "
            "denoised beforehand, denoise these alike and give --timeseries."
        )
    if is_declined or follows_model:
        reading.options = replace(reading.options, confounds=None)
        return read_scans(reading, with_motion(reading, folder, scans))
    if confounds is None:
        return read_scans(reading, with_confounds(reading, folder, scans))
    return read_scans(reading, list(scans))


def _read_denoised(reading: Reading, folder: Folder, scans: Mapping[Scan, BidsFile]) -> Loaded:
    reading.refuse_idle([*_CLEANING, "reference"], "series that XCP-D has denoised")
    unset: dict[str, Any] = dict.fromkeys(_CLEANING)
    reading.options = replace(reading.options, **unset)
    reading.denoised_by = folder.layout.tool
    runs = with_motion(reading, folder, scans)
    xcp_d.record_censoring(reading, runs)
    first = scans[runs[0]]
    if folder.layout.is_image(first):
        return read_scans(reading, runs)
    stored = {
        scan: replace(each, layout="XCP-D", time_axis=0)
        for scan, each in read_scan_files(reading, runs).items()
    }
    loaded = stored_to_connectomes(reading, stored)
    if reading.like or reading.options.given(["atlas", "atlas_labels"]):
        return loaded
    return replace(loaded, description=xcp_d.on_own_atlas(reading, folder.root, first, loaded.description))


def _read_pet(reading: Reading, folder: Folder, scans: Mapping[Scan, BidsFile]) -> Loaded:
    runs = with_motion(reading, folder, scans)
    if folder.layout.is_image(scans[runs[0]]):
        loaded = read_scans(reading, runs)
    else:
        reading.refuse_idle([*CLEANING_OPTIONS, "atlas", "atlas_labels"], "PETPrep's tables")
        loaded = read_curves(reading, folder, {scan: scans[scan] for scan in runs})
    return loaded.with_motion([reading.companions[scan.place].mean_fd for scan in loaded.scans])


def read_bids(reading: Reading) -> Loaded:
    """Connectomes from the output of fMRIPrep or XCP-D, and regional values from that of PETPrep."""
    folder = open_folder(str(reading.options.bids))
    layout = folder.layout
    _require_like_the_model(reading, layout)
    maker = folder.maker()
    reading.record("Layout", maker, "recognised", f"The scans had been preprocessed with {maker}.")
    files = _chosen_files(reading, folder)
    entities = choosing.shared_entities(files)
    reading.record("Files", f"*_{'_'.join([*entities, files[0].suffix])}.{files[0].extension}", "recognised")
    scans = scans_of(reading, files, joins_runs=not layout.is_pet)
    if layout.is_pet:
        loaded = _read_pet(reading, folder, scans)
    elif layout.is_denoised:
        loaded = _read_denoised(reading, folder, scans)
    else:
        loaded = _read_preprocessed(reading, folder, scans)
    atlas_name = files[0].get("atlas") or loaded.description.atlas_name
    return replace(loaded, description=replace(loaded.description, entities=entities, atlas_name=atlas_name))
