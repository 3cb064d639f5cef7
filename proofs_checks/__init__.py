"""Every claim of Mira and Leisen (2009) and Robert (1994), checked by running it: ``python -m proofs_checks``."""
