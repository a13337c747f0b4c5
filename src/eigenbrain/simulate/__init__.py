"""Simulated cohorts with known effects, for the demo, tests and benchmarks."""

from eigenbrain.simulate.cohorts import Simulated, simulate_connectomes, simulate_regional, simulate_series
from eigenbrain.simulate.scans import simulate_atlas, simulate_scan

__all__ = [
    "Simulated",
    "simulate_atlas",
    "simulate_connectomes",
    "simulate_regional",
    "simulate_scan",
    "simulate_series",
]
