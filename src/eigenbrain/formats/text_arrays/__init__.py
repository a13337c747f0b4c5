"""Series, matrices and edge lists in text files and workbooks."""
