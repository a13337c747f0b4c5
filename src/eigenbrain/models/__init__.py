"""Scikit-learn estimators, all built on the three stages in ``stages``."""
