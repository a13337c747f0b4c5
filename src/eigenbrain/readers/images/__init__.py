"""The reader of ``--images``."""
