"""What a cohort is made of: participants, inputs, and the description of what their numbers mean."""
