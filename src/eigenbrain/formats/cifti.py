"""Parcellated CIFTI: series and matrices."""

from eigenbrain.errors import InputError
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.variables import Wanted, require_size
from eigenbrain.options.declaration import PathLike


def read_cifti_file(path: PathLike, wanted: Wanted) -> Stored:
    """Frames x parcels, or parcels x parcels."""
    import nibabel

    image = nibabel.load(path)
    if not isinstance(image, nibabel.Cifti2Image):
        raise InputError("This is a volume, not parcellated CIFTI", "Give it with --images and an --atlas.")
    row_axis, column_axis = (image.header.get_axis(index) for index in range(image.ndim))
    if not isinstance(column_axis, nibabel.cifti2.ParcelsAxis):
        raise InputError("This CIFTI file is dense", "Parcellate it first, to a .ptseries.nii.")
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
