"""Splits, metrics, permutations and confounds; trained models and their files."""
