"""Algebraic numbers as roots of integer polynomials: isolated, compared exactly, and written for SymPy."""
