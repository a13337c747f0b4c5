"""One file to arrays and names. Nothing here knows of subjects or cohorts."""
