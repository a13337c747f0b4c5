"""Model files: one versioned zip of JSON and arrays, written atomically."""

import os
from pathlib import Path
from typing import Any

from eigenbrain.errors import InputError
from eigenbrain.formats.files import opening
from eigenbrain.options.declaration import PathLike
from eigenbrain.storage.archive import archive_bytes, is_archive, read_archive
from eigenbrain.storage.atomic import require_writable, write_atomically
from eigenbrain.study.trained import TrainedModel, from_estimator


def require_replaceable(path: PathLike) -> None:
    """Refuse a place that cannot be written, or that holds anything but an earlier model."""
    require_writable(Path(path).parent)
    if os.path.lexists(path) and not is_archive(path):
        raise InputError(
            "This exists and is not an eigenbrain model file", "Give --out another file name.", path
        )


def save_model(model: Any, path: PathLike) -> None:
    """Write the result of ``train``, or a fitted estimator."""
    content = archive_bytes(model if isinstance(model, TrainedModel) else from_estimator(model), "model")
    require_replaceable(path)
    write_atomically(path, content)


def load_model(path: PathLike) -> TrainedModel:
    """Open a model file. A damaged one, or one from a newer format, is refused."""
    model: TrainedModel = read_archive(path, "model")
    with opening(path, "an eigenbrain model"):
        model.estimator.check_parameters()
    return model
