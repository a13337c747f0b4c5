"""Heads turn the scores of several members, or of several inputs, into one calibrated prediction."""
