"""The reader of ``--images``: 3D scans become regional statistics, and 4D scans connectomes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from eigenbrain.data.description import Description
from eigenbrain.data.names import FEATURES
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.nifti import open_image
from eigenbrain.formats.stored import Stored
from eigenbrain.options.inputs import CLEANING_OPTIONS
from eigenbrain.readers.images.measure import measure_images, normalisation
from eigenbrain.readers.reading import Loaded, Reading, Scan
from eigenbrain.readers.regions import stated_regions
from eigenbrain.readers.timeseries.reader import series_to_connectomes
from eigenbrain.runtime import Arrays
from eigenbrain.spelling import flag


def read_images(reading: Reading) -> Loaded:
    """Check every header, then measure every image."""
    options, like = reading.options, reading.like or Description("regional")
    atlas = (stated_regions(reading, "regional") or like).atlas
    if atlas is None:
        raise InputError("--images needs an atlas", "Give a label image with --atlas.")
    images = reading.each(reading.files(str(options.images)), lambda scan: open_image(scan.place))
    moving = 2 * sum(image.frames > 1 for image in images.values()) > len(images)
    if idle := options.given(["reference"] if moving else CLEANING_OPTIONS):
        raise InputError(
            f"{listing(map(flag, idle))} does not apply to {3 + moving}D images", "Leave it out."
        )
    scaling, reference = normalisation(options.reference, atlas)
    reference_name = Path(str(options.reference)).name if reference else None
    if options.reference is None and like.scaling:
        scaling, reference, reference_name = like.scaling, like.reference, like.reference_name
    scans = [scan for scan, image in images.items() if (image.frames > 1) == moving]
    found = measure_images(
        [images[scan] for scan in scans], atlas, reference, scaling != "none", reading.digest
    )
    results = dict(zip(scans, found))

    def measured(scan: Scan) -> Arrays:
        if scan not in results:
            raise InputError(
                f"This image is {4 - moving}D, and the others are {3 + moving}D", "Give one kind."
            )
        if isinstance(result := results[scan], InputError):
            raise result
        for file in images[scan].files:
            reading.digest(file)
        return result

    values = {scan: result["values"] for scan, result in reading.each(list(images), measured).items()}
    description = Description("connectomes", atlas.names, coordinates=atlas.centres, atlas=atlas)
    if moving:
        return series_to_connectomes(
            reading, {s: Stored(v, tr=images[s].tr) for s, v in values.items()}, description
        )
    description = replace(
        description,
        kind="regional",
        features=FEATURES,
        scaling=scaling,
        reference=reference,
        reference_name=reference_name,
    )
    return Loaded(list(values), np.array(list(values.values())), description)
