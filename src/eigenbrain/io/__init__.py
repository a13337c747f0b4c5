"""Readers that make a ``Cohort``. No other code knows an input format."""
