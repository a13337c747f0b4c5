"""A cohort under a plan: its outcome, covariates, inputs and models."""
