"""Sweeps over grids, and the search for counterexamples."""
