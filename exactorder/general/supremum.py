"""The degree at which a move attains the supremum of its spectrum. docs/general.md has the proofs."""

from exactorder.algebra.regions.conditions import all_of
from exactorder.algebra.regions.domain import Domain
from exactorder.general.atoms import Diffusion, Linear
from exactorder.general.moves import IDENTITY, Move, Product, mixed
from exactorder.general.requirements import always


def attaining_degree(move: Move, domain: Domain) -> int | None:
    """Return a degree up to which the largest real part and modulus on mean-zero functions are found."""
    if isinstance(move, Diffusion):
        return 1
    if move.is_diagonal or all(isinstance(term, Linear) or term == IDENTITY for term in move.terms):
        parts = move.atoms() if move.is_diagonal else move.terms
        if always(domain, all_of(part.is_positive() for part in parts)):
            return 1
        if move.is_diagonal or isinstance(move, Linear):
            return 2
    if IDENTITY in move.terms:
        return attaining_degree(mixed(part for part in move.terms.items() if part[0] != IDENTITY), domain)
    if isinstance(move, Product) and len(move.factors) == 1:
        base = move.factors[0][0]
        return attaining_degree(base, domain) if always(domain, base.is_positive()) else None
    return None
