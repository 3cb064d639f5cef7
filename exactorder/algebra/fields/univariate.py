"""Between FLINT's polynomials in one variable and those in several."""

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly, fmpz_poly


def only_variable(poly: fmpq_mpoly) -> int | None:
    """Return the variable of a polynomial that holds exactly one."""
    used = [k for k, degree in enumerate(poly.degrees()) if degree > 0]
    return used[0] if len(used) == 1 else None


def coefficients(poly: fmpq_mpoly, variable: int) -> list[fmpq_mpoly]:
    """Return the coefficients of the powers of one variable, as polynomials in the others."""
    groups: list[dict] = [{} for _ in range(poly.degrees()[variable] + 1)]
    for monomial, c in poly.terms():
        groups[monomial[variable]][*monomial[:variable], 0, *monomial[variable + 1 :]] = c
    return [poly.context().from_dict(group) for group in groups]


def as_univariate(poly: fmpq_mpoly, variable: int) -> fmpq_poly:
    """Return a polynomial that holds no other variable."""
    coefficients = [fmpq(0)] * (poly.degrees()[variable] + 1)
    for monomial, c in poly.terms():
        coefficients[monomial[variable]] = c
    return fmpq_poly(coefficients)


def from_univariate(poly: fmpq_poly | fmpz_poly, variable: int, context: fmpq_mpoly_ctx) -> fmpq_mpoly:
    before, after = (0,) * variable, (0,) * (context.nvars() - variable - 1)
    return context.from_dict({(*before, k, *after): c for k, c in enumerate(poly.coeffs()) if c})
