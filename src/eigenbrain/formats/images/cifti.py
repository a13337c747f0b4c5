"""CIFTI: parcellated series and matrices; dense series, maps and labels.

The header is read as plain XML. nibabel makes an object of every voxel in it, which takes longer than reading
the values does.
"""

from dataclasses import dataclass
from math import prod
from typing import Any
from xml.etree import ElementTree

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError
from eigenbrain.formats.binary_arrays.variables import Wanted, require_size
from eigenbrain.formats.stored import Stored
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike

#: The number of the NIfTI extension that holds the XML.
_EXTENSION = 32
_TO_VERSION_2 = "Convert it to CIFTI-2 with wb_command -file-convert."


@dataclass(frozen=True)
class Cifti:
    """Any CIFTI image. ``values`` is an array, or nibabel's stand-in for one that is yet to be read."""

    xml: bytes
    values: Any

    def axes(self) -> list[ElementTree.Element]:
        """What the header says of each axis. One element may stand for several."""
        root = ElementTree.fromstring(self.xml)
        if root.get("Version", "").startswith("1"):
            raise InputError("This is CIFTI-1, which eigenbrain does not read", _TO_VERSION_2)
        elements = root.iter("MatrixIndicesMap")
        by_axis = {
            int(axis): element
            for element in elements
            for axis in element.attrib["AppliesToMatrixDimension"].split(",")
        }
        return [by_axis[axis] for axis in range(len(self.values.shape))]


@dataclass(frozen=True, kw_only=True)
class Mesh:
    """Which ``vertices`` of a brain structure some ``columns`` of a dense file hold."""

    structure: str
    #: How many vertices the whole mesh has.
    size: int
    columns: Array
    vertices: Array


@dataclass(frozen=True, kw_only=True)
class VoxelBlock:
    """Which voxels of a volume some ``columns`` of a dense file hold. ``indices`` has shape (n, 3)."""

    shape: tuple[int, ...]
    affine: Array
    columns: Array
    indices: Array


@dataclass(frozen=True)
class Places:
    """Where in the brain each column of a dense file lies."""

    meshes: list[Mesh]
    voxels: VoxelBlock | None


@dataclass(frozen=True, kw_only=True)
class DenseLabels:
    """The first of the ``maps`` of a dlabel file: a label for each column, and the names of the labels."""

    places: Places
    labels: Array
    names: dict[int, str]
    maps: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Dense:
    """A dtseries, with its repetition time if it counts in seconds; or a dscalar, with its ``maps``."""

    places: Places
    #: Frames or maps x columns. Those of a file are mapped, not yet read.
    values: Array
    maps: tuple[str, ...] = ()
    tr: float | None = None


def open_cifti(path: PathLike) -> Cifti | None:
    """A file's header, if it is CIFTI."""
    import nibabel

    is_cifti, _ = nibabel.Cifti2Image.path_maybe_image(path)
    if not is_cifti:
        return None
    with nibabel.openers.ImageOpener(path) as file:
        header = nibabel.Nifti2Header.from_fileobj(file, check=False)
    [xml] = [each.content for each in header.extensions if each.get_code() == _EXTENSION]
    # The first four axes are NIfTI's space and time, which CIFTI leaves empty.
    values = nibabel.arrayproxy.ArrayProxy(str(path), header).reshape(header.get_data_shape()[4:])
    return Cifti(xml, values)


def _kind(axis: ElementTree.Element) -> str:
    return axis.attrib["IndicesMapToDataType"].removeprefix("CIFTI_INDEX_TYPE_")


def _repetition_time(axis: ElementTree.Element) -> float | None:
    if axis.get("SeriesUnit", "").upper() != "SECOND":
        return None
    seconds = float(axis.attrib["SeriesStep"]) * 10.0 ** int(axis.get("SeriesExponent", 0))
    return seconds if seconds > 0 else None


def _parcel_names(axis: ElementTree.Element) -> tuple[str, ...]:
    return tuple(parcel.attrib["Name"] for parcel in axis.iter("Parcel"))


def _map_names(axis: ElementTree.Element) -> tuple[str, ...]:
    return tuple(each.findtext("MapName", "").strip() for each in axis.iter("NamedMap"))


def read_cifti_file(path: PathLike, wanted: Wanted) -> Stored:
    """Frames x parcels, or parcels x parcels."""
    cifti = open_cifti(path)
    if cifti is None:
        raise InputError("This is no parcellated CIFTI", "Give volumes with --images and an --atlas.")
    rows, columns = cifti.axes()
    if _kind(columns) != "PARCELS":
        raise InputError("This CIFTI file is dense", "Give it with --images, and a .dlabel.nii as --atlas.")
    require_size(cifti.values.shape)
    values = np.asarray(cifti.values).astype(np.float64)
    if _kind(rows) == "PARCELS":
        return Stored(values, rows=_parcel_names(rows), columns=_parcel_names(columns))
    return Stored(
        values,
        columns=_parcel_names(columns),
        titles_are_names=True,
        layout="parcellated CIFTI",
        time_axis=0,
        tr=_repetition_time(rows),
    )


def _indices(model: ElementTree.Element, tag: str, sizes: tuple[int, ...]) -> Array:
    """The vertices or voxels of one brain structure: shape (n, len(sizes))."""
    indices = np.fromstring(model.findtext(tag, ""), dtype=np.intp, sep=" ").reshape(-1, len(sizes))
    if len(indices) != int(model.attrib["IndexCount"]) or (indices < 0).any() or (indices >= sizes).any():
        raise InputError("The header lists vertices or voxels that cannot exist", "Export the file again.")
    return indices


def _columns(model: ElementTree.Element) -> Array:
    return int(model.attrib["IndexOffset"]) + np.arange(int(model.attrib["IndexCount"]))


def _mesh(model: ElementTree.Element) -> Mesh:
    size = int(model.attrib["SurfaceNumberOfVertices"])
    require_within("voxels in a volume", size)
    return Mesh(
        structure=model.attrib["BrainStructure"].removeprefix("CIFTI_STRUCTURE_"),
        size=size,
        vertices=_indices(model, "VertexIndices", (size,)).ravel(),
        columns=_columns(model),
    )


def _voxel_block(axis: ElementTree.Element) -> VoxelBlock | None:
    models = axis.findall("BrainModel[@ModelType='CIFTI_MODEL_TYPE_VOXELS']")
    if not models:
        return None
    [volume] = axis.findall("Volume")
    shape = tuple(map(int, volume.attrib["VolumeDimensions"].split(",")))
    require_within("voxels in a volume", prod(shape))
    matrix = volume.findtext("TransformationMatrixVoxelIndicesIJKtoXYZ", "")
    return VoxelBlock(
        shape=shape,
        affine=np.fromstring(matrix, sep=" ").reshape(4, 4),
        indices=np.concatenate([_indices(model, "VoxelIndicesIJK", shape) for model in models]),
        columns=np.concatenate([_columns(model) for model in models]),
    )


def _places(axis: ElementTree.Element, n_columns: int) -> Places:
    n_listed = sum(int(model.attrib["IndexCount"]) for model in axis.iter("BrainModel"))
    if n_listed != n_columns:
        cause = f"The header lists {n_listed:,} vertices and voxels, but there are values for {n_columns:,}"
        raise InputError(cause, "Export the file again.")
    surfaces = axis.findall("BrainModel[@ModelType='CIFTI_MODEL_TYPE_SURFACE']")
    return Places([_mesh(model) for model in surfaces], _voxel_block(axis))


def read_dense_labels(cifti: Cifti) -> DenseLabels:
    """From a dlabel file."""
    axes = cifti.axes()
    if list(map(_kind, axes)) != ["LABELS", "BRAIN_MODELS"]:
        raise InputError("This CIFTI file holds no dense labels", "Give a .dlabel.nii as the atlas.")
    table = axes[0].findall("NamedMap[1]/LabelTable/Label")
    return DenseLabels(
        places=_places(axes[1], n_columns=cifti.values.shape[1]),
        labels=np.nan_to_num(np.asarray(cifti.values[0], dtype=np.float64)),
        names={int(label.attrib["Key"]): (label.text or "").strip() for label in table},
        maps=_map_names(axes[0]),
    )


def read_dense(cifti: Cifti) -> Dense:
    """From a dtseries or a dscalar file."""
    axes = cifti.axes()
    if list(map(_kind, axes)) not in (["SERIES", "BRAIN_MODELS"], ["SCALARS", "BRAIN_MODELS"]):
        remedy = "Give a .ptseries.nii with --timeseries, and a .pconn.nii with --connectomes."
        raise InputError("This CIFTI file is neither a dtseries nor a dscalar", remedy)
    n_rows, n_columns = cifti.values.shape
    require_within("frames", n_rows)
    require_within("bytes of image data", n_rows * n_columns * cifti.values.dtype.itemsize)
    maps = _map_names(axes[0])
    if len(maps) not in (0, n_rows):
        raise InputError(
            f"The header names {len(maps)} maps, but there are {n_rows}", "Export the file again."
        )
    return Dense(
        places=_places(axes[1], n_columns),
        values=np.asanyarray(cifti.values),
        maps=maps,
        tr=_repetition_time(axes[0]),
    )
