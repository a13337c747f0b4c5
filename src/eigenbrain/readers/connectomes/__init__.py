"""The reader of ``--connectomes``."""
