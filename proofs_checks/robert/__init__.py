"""Robert's discussion of Tierney (1994), Markov chains for exploring posterior distributions."""
