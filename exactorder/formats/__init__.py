"""Find the matrix and its labels in a file or in pasted text. The entries go on as they were printed."""
