"""The reader of ``--atlas``, ``--atlas-labels`` and ``--reference``."""

from eigenbrain.readers.atlas.given import atlas_space, is_surface_atlas, known_name
from eigenbrain.readers.atlas.reader import read_atlas
from eigenbrain.readers.atlas.reference import read_reference

__all__ = ["atlas_space", "is_surface_atlas", "known_name", "read_atlas", "read_reference"]
