"""Asymptotic variances and their relatives."""
