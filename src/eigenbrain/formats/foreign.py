"""Formats that eigenbrain does not read. Each is refused by its name, and never parsed as something else."""

from pathlib import Path

from eigenbrain.errors import InputError
from eigenbrain.options.declaration import PathLike

_TO_CIFTI = "Join the hemispheres into dense CIFTI with wb_command, and give that with --images."
_TO_NIFTI = "Convert it to NIfTI, with a tool such as dcm2niix or mrconvert."
_TO_TABLE = "Export it as CSV or TSV."
_TO_ARRAY = "Save the array with numpy.save, or as text."
_TO_CONNECTOME = "Give a matrix or an edge list with --connectomes."
#: What a file is and what to do with it, by its suffixes.
_FOREIGN = {
    ".gii": ("a GIFTI surface file", _TO_CIFTI),
    ".pscalar": (
        "a CIFTI file of parcellated maps",
        "Give the dscalar with --images, and its dlabel as --atlas.",
    ),
    ".annot .curv .sulc .pial": (
        "a FreeSurfer surface file",
        "Give the tables of aparcstats2table, or the .stats files, with --regional.",
    ),
    ".dset": ("an AFNI surface data set", "Give the output of 3dROIstats with --timeseries."),
    ".dcm .ima": ("DICOM", _TO_NIFTI),
    ".mif .mih": ("an MRtrix image", _TO_NIFTI),
    ".nrrd .nhdr .mha .mhd": ("an NRRD or MetaImage volume", _TO_NIFTI),
    ".tck .trk .trx": ("a tractogram", _TO_CONNECTOME),
    ".graphml .gml .gexf": ("a graph in GraphML, GML or GEXF", _TO_CONNECTOME),
    ".edf .bdf .fif .set .vhdr .snirf": ("an EEG, MEG or NIRS recording", _TO_ARRAY),
    ".h5 .hdf5": ("an HDF5 file", _TO_ARRAY),
    ".pkl .pickle .pt .pth .joblib": (
        "a pickle",
        f"Pickles can run code, so they are never loaded. {_TO_ARRAY}",
    ),
    ".parquet .feather .arrow": ("a Parquet or Arrow table", _TO_TABLE),
    ".sav .dta .sas7bdat .xpt": ("an SPSS, Stata or SAS file", _TO_TABLE),
    ".rds .rda .rdata": ("an R data file", _TO_TABLE),
    ".json": ("JSON", _TO_TABLE),
    ".pdf .doc .docx .numbers": ("a document", _TO_TABLE),
    ".zip .tar .tgz .7z .bz2 .xz": ("an archive", "Unpack it."),
}
_BY_SUFFIX = {suffix: entry for suffixes, entry in _FOREIGN.items() for suffix in suffixes.split()}
_IMAGES = (".nii", ".mgz", ".mgh", ".hdr", ".img", ".mnc", ".brik", ".head")
_TABLES_AND_ARRAYS = (".csv", ".tsv", ".txt", ".xml", ".xlsx", ".1d", ".npy", ".npz", ".mat")


def _suffix(path: PathLike) -> str:
    """The suffix that says what a file holds, before any .gz."""
    name = Path(path).name.lower().removesuffix(".gz")
    return Path(name.replace(".pscalar.nii", ".pscalar")).suffix


def refuse_foreign(path: PathLike) -> None:
    """Refuse a file whose name shows one of these formats."""
    if _suffix(path) in _BY_SUFFIX:
        name, remedy = _BY_SUFFIX[_suffix(path)]
        raise InputError(f"This is {name}, which eigenbrain does not read", remedy, path)


def refuse_as_table(path: PathLike) -> None:
    """Refuse a file whose name shows that it is neither text nor a workbook."""
    refuse_foreign(path)
    if _suffix(path) in _IMAGES:
        raise InputError("This is an image, not a table", "Give scans with --images and an --atlas.", path)
    if str(path).lower().endswith(".gz"):
        raise InputError("This file is compressed", "Unpack it with gunzip.", path)


def refuse_as_image(path: PathLike) -> None:
    """Refuse a file whose name shows that it is no image that can be read."""
    refuse_foreign(path)
    if _suffix(path) in _TABLES_AND_ARRAYS:
        remedy = "Give such files with --regional, --timeseries, --connectomes or --atlas-labels."
        raise InputError("This is a table or an array, not an image", remedy, path)
