"""Eigenvalues of exact matrices, and what is built on them: pencils, resolvents and exponentials."""
