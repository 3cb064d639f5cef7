"""Chains on infinite spaces whose operator maps polynomials to polynomials of no higher degree."""

from exactorder.general import judge, reversibility  # noqa: F401 (they register with dominates and is_reversible)
from exactorder.general.chain import GeneralChain
from exactorder.general.families import (
    autoregression,
    conjugate_gibbs,
    diffusion,
    from_moments,
    gaussian_gibbs,
    mixture,
)

__all__ = [
    "GeneralChain",
    "autoregression",
    "conjugate_gibbs",
    "diffusion",
    "from_moments",
    "gaussian_gibbs",
    "mixture",
]
