"""Sets of parameter values: where a statement holds, and whether that is everywhere."""
