"""Fingerprints of content."""

import hashlib

import numpy as np

from eigenbrain.version import __version__


def fingerprint(*parts: object) -> str:
    """A digest of arrays by their content, and of anything else by its ``repr``."""
    digest = hashlib.sha256(__version__.encode())
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).ravel().view(np.uint8).data)
        else:
            digest.update(repr(part).encode())
    return digest.hexdigest()
