"""A cohort: participants with their inputs, how it is put together, and the audit of its values."""
