"""The reader of ``--regional``."""
