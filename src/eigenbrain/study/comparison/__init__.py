"""Group statistics on a cohort, and the result of ``compare``."""
