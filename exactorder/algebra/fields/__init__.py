"""Fractions of polynomials in parameters and constants. ``algebra.numbers`` is the way in."""
