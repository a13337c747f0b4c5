"""The engine that every model runs on: stages, bases, ridge, heads, outcomes, fusion and the catalogue."""
