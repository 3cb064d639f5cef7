"""Eigenvalues, gaps and spectral weights."""
