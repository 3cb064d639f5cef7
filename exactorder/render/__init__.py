"""Plain data to text, LaTeX, HTML, CSV and figures. Nothing here knows of Markov chains."""
