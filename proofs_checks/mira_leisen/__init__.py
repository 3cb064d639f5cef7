"""Mira and Leisen (2009), Covariance ordering for discrete and continuous time Markov chains."""
