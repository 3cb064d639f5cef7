"""Exact verdicts, witnesses and certificates for orderings of Markov chains."""
