"""Variances of polynomials. We build the chain too. The peer finds the same moments and solves, in plain SymPy."""

import sympy
from sympy import Rational

import exactorder as eo
from tests.benchmarks.harness import Race, benchmark


def monomials(variables, degree):
    """Return those that are not constant."""
    return sorted(sympy.itermonomials(variables, degree, 1), key=sympy.default_sort_key)


def random_polynomial(rng, variables, degree):
    return sympy.Add(*(rng.randint(1, 9) * monomial for monomial in monomials(variables, degree)))


def normal_mean(variables, covariance):
    """Return the mean over centred normal ``variables``, by Isserlis' theorem with each moment found once."""
    known = {(0,) * len(variables): sympy.S.One}

    def lowered(exponents, i):
        return tuple(e - (k == i) for k, e in enumerate(exponents))

    def moment(exponents):
        if exponents not in known:
            i = next(i for i, e in enumerate(exponents) if e)
            rest = lowered(exponents, i)
            known[exponents] = sum(
                covariance[i, j] * e * moment(lowered(rest, j)) for j, e in enumerate(rest) if e
            )
        return known[exponents]

    return lambda poly: sympy.Add(*(c * moment(e) for e, c in poly.terms()))


def plain_variance(f, variables, degree, step, mean):
    """Solve the Poisson equation on the monomials, and return ``2·Cov(f, g) − Var f``."""
    basis = monomials(variables, degree)
    images = [sympy.Poly(monomial - step(monomial), *variables) for monomial in basis]
    laplacian = sympy.Matrix([[image.coeff_monomial(row) for image in images] for row in basis])
    poly = sympy.Poly(f, *variables)
    g = laplacian.LUsolve(sympy.Matrix([poly.coeff_monomial(row) for row in basis])).dot(basis)
    centred = poly - mean(poly)
    return mean(centred * sympy.Poly(2 * g - f, *variables))


def race(job, build, f, theirs):
    def peer():
        sympy.core.cache.clear_cache()
        return theirs()

    def ours(_):
        return eo.asymptotic_variance(build(), f)

    return Race(job, ours, setup=sympy.core.cache.clear_cache, peer="plain SymPy", theirs=peer, target=10)


def autoregression_race(rng, A, covariance, degree):
    dimension = A.rows
    xs = eo.general.autoregression(A, covariance).variables
    noises = sympy.symbols(f"e:{dimension}")
    f = random_polynomial(rng, xs, degree)

    def theirs():
        moved = [
            sympy.Poly(y, *noises, domain=sympy.QQ[xs]) for y in A * sympy.Matrix(xs) + sympy.Matrix(noises)
        ]
        over_noise = normal_mean(noises, covariance - A * covariance * A.T)

        def step(monomial):
            exponents = sympy.degree_list(monomial, *xs)
            return over_noise(sympy.prod(y**e for y, e in zip(moved, exponents, strict=True)))

        return plain_variance(f, xs, degree, step, normal_mean(xs, covariance))

    job = f"Variance, autoregression, dimension {dimension}, degree {degree}"
    return race(job, lambda: eo.general.autoregression(A, covariance), f, theirs)


@benchmark
def four_dimensions(rng, tiny):
    dimension, degree = (2, 2) if tiny else (4, 4)
    A = sympy.Matrix(dimension, dimension, lambda i, j: Rational(rng.choice([-2, -1, 1, 2]), 20))
    root = sympy.Matrix(dimension, dimension, lambda i, j: rng.randint(-1, 1))
    yield autoregression_race(rng, A, root * root.T + 6 * sympy.eye(dimension), degree)


@benchmark
def one_dimension(rng, tiny):
    degree = 3 if tiny else 30
    yield autoregression_race(rng, sympy.Matrix([Rational(rng.randint(1, 9), 10)]), sympy.Matrix([2]), degree)

    x, y = sympy.symbols("x y")
    shape, rate, f = rng.randint(1, 9), rng.randint(1, 9), random_polynomial(rng, [x], degree)

    def theirs():
        # The moments of a Poisson count are the Bell polynomials.
        counts = [sympy.bell(k, x) for k in range(degree + 1)]

        def step(monomial):
            k = sympy.degree(monomial)
            posterior = sympy.prod(sympy.Poly(shape + y + i, y) for i in range(k))
            return sympy.Add(*(c * counts[j] for (j,), c in posterior.terms())) / (rate + 1) ** k

        def mean(poly):
            return sympy.Add(*(c * sympy.rf(shape, k) / rate**k for (k,), c in poly.terms()))

        return plain_variance(f, [x], degree, step, mean)

    def build():
        return eo.general.conjugate_gibbs("poisson-gamma", shape=shape, rate=rate)

    yield race(f"Variance, Poisson–gamma Gibbs, degree {degree}", build, f, theirs)
