"""CIFTI: parcellated series and matrices; dense series, maps and labels."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.variables import Wanted, require_size
from eigenbrain.limits import require_within
from eigenbrain.options.declaration import PathLike

_DENSE = "CIFTI_INDEX_TYPE_BRAIN_MODELS"
_SERIES = "CIFTI_INDEX_TYPE_SERIES"
_MAPS = "CIFTI_INDEX_TYPE_SCALARS"
_LABELS = "CIFTI_INDEX_TYPE_LABELS"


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


def read_cifti_file(path: PathLike, wanted: Wanted) -> Stored:
    """Frames x parcels, or parcels x parcels."""
    import nibabel

    image = nibabel.load(path)
    if not isinstance(image, nibabel.Cifti2Image):
        raise InputError("This is a volume, not parcellated CIFTI", "Give it with --images and an --atlas.")
    row_axis, column_axis = (image.header.get_axis(index) for index in range(image.ndim))
    if not isinstance(column_axis, nibabel.cifti2.ParcelsAxis):
        raise InputError("This CIFTI file is dense", "Give it with --images, and a .dlabel.nii as --atlas.")
    require_size(image.shape)
    parcels = tuple(map(str, column_axis.name))
    if isinstance(row_axis, nibabel.cifti2.ParcelsAxis):
        return Stored(image.get_fdata(), rows=tuple(map(str, row_axis.name)), columns=parcels)
    return Stored(
        image.get_fdata(),
        columns=parcels,
        titles_are_names=True,
        layout="parcellated CIFTI",
        time_axis=0,
        tr=getattr(row_axis, "step", None),
    )


def _index_maps(image: Any) -> list[Any]:
    """What each axis runs over. nibabel's own axes take longer to build than the values take to read."""
    return [image.header.get_index_map(axis) for axis in range(image.ndim)]


def _kinds(image: Any) -> list[str]:
    return [index_map.indices_map_to_data_type for index_map in _index_maps(image)]


def _indices(listed: Any, count: int, sizes: Any) -> Array:
    indices = np.array(list(listed), dtype=np.intp)
    if len(indices) != count or (indices < 0).any() or (indices >= sizes).any():
        raise InputError("The header lists vertices or voxels that cannot exist", "Export the file again.")
    return indices


def _places(image: Any) -> Places:
    models = _index_maps(image)[1]
    meshes = []
    voxel_columns = []
    voxel_indices = []
    for model in models.brain_models:
        columns = model.index_offset + np.arange(model.index_count)
        if model.model_type == "CIFTI_MODEL_TYPE_SURFACE":
            size = int(model.surface_number_of_vertices)
            require_within("voxels in a volume", size)
            vertices = _indices(model.vertex_indices, len(columns), size)
            structure = model.brain_structure.removeprefix("CIFTI_STRUCTURE_")
            meshes.append(Mesh(structure=structure, size=size, columns=columns, vertices=vertices))
        else:
            voxel_columns.append(columns)
            voxel_indices.append(
                _indices(model.voxel_indices_ijk, len(columns), models.volume.volume_dimensions)
            )
    if not voxel_columns:
        return Places(meshes, None)
    shape = tuple(map(int, models.volume.volume_dimensions))
    require_within("voxels in a volume", prod(shape))
    voxels = VoxelBlock(
        shape=shape,
        affine=np.array(
            models.volume.transformation_matrix_voxel_indices_ijk_to_xyz.matrix, dtype=np.float64
        ),
        columns=np.concatenate(voxel_columns),
        indices=np.concatenate(voxel_indices),
    )
    return Places(meshes, voxels)


def read_dense_labels(image: Any) -> DenseLabels:
    """From a nibabel image of a dlabel file."""
    if _kinds(image) != [_LABELS, _DENSE]:
        raise InputError("This CIFTI file holds no dense labels", "Give a .dlabel.nii as the atlas.")
    maps = list(_index_maps(image)[0].named_maps)
    return DenseLabels(
        places=_places(image),
        labels=np.nan_to_num(np.asarray(image.dataobj[0], dtype=np.float64)),
        names={int(value): str(label.label) for value, label in maps[0].label_table.items()},
        maps=tuple(str(each.map_name or "") for each in maps),
    )


def read_dense(image: Any) -> Dense:
    """From a nibabel image of a dtseries or a dscalar file."""
    kinds = _kinds(image)
    if kinds not in ([_SERIES, _DENSE], [_MAPS, _DENSE]):
        remedy = "Give a .ptseries.nii with --timeseries, and a .pconn.nii with --connectomes."
        raise InputError("This CIFTI file is neither a dtseries nor a dscalar", remedy)
    require_within("frames", image.shape[0])
    require_within("bytes of image data", prod(image.shape) * image.dataobj.dtype.itemsize)
    rows = _index_maps(image)[0]
    places = _places(image)
    values = np.asanyarray(image.dataobj)
    if kinds[0] == _MAPS:
        return Dense(
            places=places, values=values, maps=tuple(each.map_name or "" for each in rows.named_maps)
        )
    seconds = float(rows.series_step) * 10.0**rows.series_exponent
    is_timed = rows.series_unit == "SECOND" and seconds > 0
    return Dense(places=places, values=values, tr=seconds if is_timed else None)
