"""The numbers behind the papers' pictures. They describe the whole cohort, and are no test of a model."""
