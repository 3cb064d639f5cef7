"""Verdicts and comparisons, which store their claim and its evidence."""
