"""The reader of ``--atlas``, ``--atlas-labels`` and ``--reference``."""

from eigenbrain.readers.atlas.given import atlas_space
from eigenbrain.readers.atlas.reader import read_atlas, stated_atlas
from eigenbrain.readers.atlas.reference import read_reference

__all__ = ["atlas_space", "read_atlas", "read_reference", "stated_atlas"]
