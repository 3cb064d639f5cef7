"""Sizes past which input is refused at once. docs/limits.md lists them."""

MAX_STATES = 1_000_000
MAX_DENSE_STATES = 5_000
MAX_ENTRIES = MAX_DENSE_STATES**2
MAX_DIGITS = 200_000
MAX_DEGREE = 10_000
MAX_NESTING = 50
MAX_FILE_BYTES = 2**30
