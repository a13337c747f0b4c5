"""The drawing of each figure, by subject."""
