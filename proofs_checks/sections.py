"""The table of contents, and the choice of rows by name."""

from collections.abc import Sequence
from types import ModuleType

from proofs_checks import chan_geyer
from proofs_checks.claims import Claim
from proofs_checks.mira_leisen import (
    covariance,
    discretization,
    efficiency,
    eigenvalues,
    examples,
    generator_orders,
    generators,
    introduction,
    peskun,
)
from proofs_checks.robert import central_limit, duality, mixing, renewal

SECTIONS = (
    *(introduction, peskun, covariance, efficiency, examples, eigenvalues),
    *(generators, generator_orders, discretization),
    *(central_limit, mixing, renewal, duality, chan_geyer),
)
CLAIMS = {
    value: section for section in SECTIONS for value in vars(section).values() if isinstance(value, Claim)
}


def select(names: Sequence[str]) -> list[Claim]:
    """Return the rows that the names select, in the order of the papers. No name selects them all."""
    chosen = {claim for name in names for claim in _named(name)}
    return [claim for claim in CLAIMS if claim in chosen or not names]


def _named(name: str) -> list[Claim]:
    """A row's own name selects it alone, so that ML-thm1 does not bring ML-thm10."""
    found = (
        [claim for claim in CLAIMS if claim.name == name]
        or [claim for claim, section in CLAIMS.items() if name in _path(section)]
        or [claim for claim in CLAIMS if claim.name.startswith(name)]
    )
    if not found:
        modules = ", ".join(dict.fromkeys(part for section in SECTIONS for part in _path(section)))
        raise LookupError(
            f"{name!r} selects no row. Give a row (ML-thm6), a prefix (R-), or one of {modules}."
        )
    return found


def _path(section: ModuleType) -> list[str]:
    return section.__name__.split(".")[1:]
