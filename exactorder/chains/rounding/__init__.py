"""Input that is known only within its rounding: its bounds, and an exact chain that fits them."""
