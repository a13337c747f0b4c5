"""From images and series to the numbers that models take, and the adjustment of those numbers."""
