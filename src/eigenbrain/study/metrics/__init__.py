"""Metrics of held-out predictions, and their intervals."""
