"""Many short stationary paths, drawn as each family's definition says, against the exact answers."""

import numpy as np
import pytest
import sympy

import exactorder as eo
from tests.general.chains import SPACE, beta_binomial, general, x

PATHS, STEPS, BURN_IN = 4000, 150, 40
COVARIANCE = np.array(SPACE, dtype=float)
PRECISION = np.linalg.inv(COVARIANCE)
A = np.array([[0.2, 0.3, 0], [-0.2, 0.1, 0.3], [0, 0.2, 0.4]])
DELTA = 0.25


def autoregression(rng, X):
    noise = np.linalg.cholesky(COVARIANCE - A @ COVARIANCE @ A.T)
    return A @ X + noise @ rng.standard_normal(X.shape)


def update(rng, X, i, alpha):
    paths = np.arange(PATHS)
    old, precision = X[i, paths], PRECISION[i, i]
    mean = old - (PRECISION @ X)[i, paths] / precision
    X[i, paths] = rng.normal(mean + alpha * (old - mean), np.sqrt((1 - alpha**2) / precision), PATHS)
    return X


def sweep(rng, X):
    for i in range(3):
        update(rng, X, i, -0.5)
    return X


def cox_ingersoll_ross(rng, X):
    """dX = 2(1 − X) dt + √X dW has a scaled non-central χ² transition."""
    scale = (1 - np.exp(-2 * DELTA)) / 8
    return scale * rng.noncentral_chisquare(8, X * np.exp(-2 * DELTA) / scale)


def jacobi(rng, X):
    """Euler steps of dX = (1 − 3X) dt + √(X(1 − X)) dW."""
    h = DELTA / 20
    for _ in range(20):
        X = (X + (1 - 3 * X) * h + np.sqrt(X * (1 - X) * h) * rng.standard_normal(X.shape)).clip(0, 1)
    return X


def beta_binomial_step(rng, X):
    y = rng.binomial(5, X)
    return rng.beta(2 + y, 3 + 5 - y)


def sandwich(rng, X):
    X = rng.normal(0.8 * X, 0.6) * rng.choice([-1, 1], X.shape)
    return rng.normal(0.8 * X, 0.6)


def cases():
    half, flip = general.autoregression("4/5", 1), general.gaussian_gibbs(1, overrelax=-1)
    return {
        "autoregression": (general.autoregression(A, SPACE), autoregression),
        "random scan": (
            general.gaussian_gibbs(SPACE),
            lambda rng, X: update(rng, X, rng.integers(3, size=PATHS), 0),
        ),
        "overrelaxed sweep": (general.gaussian_gibbs(SPACE, "systematic", -0.5), sweep),
        "beta-binomial": (beta_binomial(5, 2, 3), beta_binomial_step),
        "poisson-gamma": (
            general.conjugate_gibbs("poisson-gamma", shape=6, rate=2),
            lambda rng, X: rng.gamma(6 + rng.poisson(X), 1 / 3),
        ),
        "normal-normal": (
            general.conjugate_gibbs("normal-normal", variance=4, prior_variance=12),
            lambda rng, X: rng.normal(0.75 * rng.normal(X, 2), np.sqrt(3)),
        ),
        "sandwich": (half @ eo.samplers.lazy(flip) @ half, sandwich),
        "moments": (
            general.from_moments(lambda k: (x**k + (x + 1) ** k) / 2 ** (k + 1), x),
            lambda rng, X: (X + rng.integers(2, size=X.shape)) / 2,
        ),
        "Ornstein–Uhlenbeck": (
            general.diffusion(2 - 2 * x, 4, x),
            lambda rng, X: rng.normal(1 + (X - 1) * np.exp(-2 * DELTA), np.sqrt(1 - np.exp(-4 * DELTA))),
        ),
        "Cox–Ingersoll–Ross": (general.diffusion(2 - 2 * x, x, x), cox_ingersoll_ross),
        "Jacobi": (general.diffusion(1 - 3 * x, x * (1 - x), x), jacobi),
    }


@pytest.mark.parametrize("name", cases())
def test_a_simulation_agrees_with_the_exact_variance(name):
    chain, step = cases()[name]
    first, last = chain.variables[0], chain.variables[-1]
    f = first * last + 2 * first
    values, rng = sympy.lambdify(chain.variables, f), np.random.default_rng(8)
    X, path = np.full((len(chain.variables), PATHS), 0.5), []
    for _ in range(BURN_IN + STEPS):
        X = step(rng, X)
        path.append(values(*X))
    sums = np.cumsum(path[BURN_IN:], axis=0)

    # Var(S_n) = n·v + constant + o(1), and the difference of two such variances drops the constant.
    estimate = (sums[-1].var() - sums[STEPS // 5 - 1].var()) / (STEPS - STEPS // 5)
    if chain.discrete:
        exact = eo.asymptotic_variance(chain, f)
    else:
        exact = sum(c * DELTA ** (k - 1) for k, c in enumerate(eo.discretization_series(chain, f, 8)))
    assert sums[-1].mean() / STEPS == pytest.approx(
        float(chain.moment(f)), abs=5 * (estimate / PATHS / STEPS) ** 0.5 + 0.003
    )
    assert estimate == pytest.approx(float(exact), rel=0.09)
