"""What the names of columns and variables mean, and patterns that select them."""
