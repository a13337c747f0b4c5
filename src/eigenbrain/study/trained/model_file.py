"""Model files: one versioned zip of JSON and arrays, written atomically."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from eigenbrain.errors import InputError
from eigenbrain.formats.files import opening
from eigenbrain.models.catalogue import BY_TAG
from eigenbrain.options.declaration import PathLike
from eigenbrain.storage.archive import archive_bytes, is_archive, read_archive
from eigenbrain.storage.atomic import require_writable, write_atomically
from eigenbrain.study.trained.model import TrainedModel
from eigenbrain.study.trained.training import from_estimator


def require_replaceable(path: PathLike) -> None:
    """Refuse a place that cannot be written, or that holds anything but an earlier model."""
    require_writable(Path(path).parent)
    if os.path.lexists(path) and not is_archive(path):
        raise InputError("This exists and is not an eigenbrain model file", "Choose another file name.", path)


def save_model(model: Any, path: PathLike) -> None:
    """Write a model file, which every later release opens.

    Parameters
    ----------
    model : TrainedModel or fitted estimator
        The result of ``train``, or one of eigenbrain's own estimators. A subclass of yours is refused.
    path : path
        It may replace an earlier model file, and nothing else.
    """
    if not isinstance(model, TrainedModel):
        model = from_estimator(model)
    content = archive_bytes(replace(model, cohort_notes=()), "model")
    require_replaceable(path)
    write_atomically(Path(path), content)


def load_model(path: PathLike) -> TrainedModel:
    """Open a model file. No code in it is run.

    Parameters
    ----------
    path : path

    Returns
    -------
    TrainedModel

    Raises
    ------
    InputError
        If the file is damaged, or from a newer format.
    """
    model: TrainedModel = read_archive(path, "model")
    with opening(path, "an eigenbrain model"):
        for part in model.parts.values():
            BY_TAG[part.estimator](**part.parameters).check_parameters()
    return model
