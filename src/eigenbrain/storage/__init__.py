"""What the product writes: model files and their upgrades, result folders, and the one atomic write."""
