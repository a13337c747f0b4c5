"""What differs where: activation patterns, and how a subject departs from a training set."""
