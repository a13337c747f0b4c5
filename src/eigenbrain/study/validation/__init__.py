"""A trained model on a labelled cohort that it never saw."""
