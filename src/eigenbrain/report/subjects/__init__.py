"""The pages of ``predict``: a table of everyone, and a page for each subject."""
