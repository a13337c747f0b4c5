"""The reader of ``--images``: 3D scans become regional statistics, and 4D scans connectomes."""

from dataclasses import replace

import numpy as np

from eigenbrain.errors import InputError, listing
from eigenbrain.io.reading import Loaded, Reading, Scan
from eigenbrain.io.regions import stated_regions
from eigenbrain.io.scans import FEATURES, UNSCALED, measure_images, normalisation
from eigenbrain.io.schema import Schema
from eigenbrain.io.series import series_to_connectomes
from eigenbrain.io.source import CLEANING_OPTIONS, flag
from eigenbrain.io.stored import Stored
from eigenbrain.io.volumes import open_image
from eigenbrain.runtime import Arrays


def read_images(reading: Reading) -> Loaded:
    """Check every header, then measure every image."""
    source, like = reading.source, reading.like or Schema("regional")
    atlas = (stated_regions(reading, "regional") or like).atlas
    if atlas is None:
        raise InputError("--images needs an atlas", "Give a label image with --atlas.")
    images = reading.each(reading.files(str(source.images)), lambda scan: open_image(scan.place))
    moving = 2 * sum(image.frames > 1 for image in images.values()) > len(images)
    if idle := source.given(["reference"] if moving else CLEANING_OPTIONS):
        raise InputError(
            f"{listing(map(flag, idle))} does not apply to {3 + moving}D images", "Leave it out."
        )
    relative_to, reference = normalisation(source.reference, atlas)
    if source.reference is None and like.relative_to:
        relative_to, reference = like.relative_to, like.reference
    scans = [scan for scan, image in images.items() if (image.frames > 1) == moving]
    found = measure_images(
        [images[scan] for scan in scans], atlas, reference, relative_to != UNSCALED, reading.digest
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
    schema = Schema("connectomes", atlas.names, coordinates=atlas.centres, atlas=atlas)
    if moving:
        return series_to_connectomes(
            reading, {s: Stored(v, tr=images[s].tr) for s, v in values.items()}, schema
        )
    schema = replace(schema, kind="regional", features=FEATURES, relative_to=relative_to, reference=reference)
    return Loaded(list(values), np.array(list(values.values())), schema)
