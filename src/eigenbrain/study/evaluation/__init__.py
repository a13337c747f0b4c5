"""Cross-validation: folds, the loop over them, and the result of ``evaluate``."""
