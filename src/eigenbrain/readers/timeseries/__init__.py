"""The reader of ``--timeseries``."""
