"""Exact numbers, linear algebra and real algebra. Nothing here knows of Markov chains."""
