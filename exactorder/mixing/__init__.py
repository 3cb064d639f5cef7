"""Mixing coefficients, mixing times, regeneration, coupling and the duality principle, after Robert (1994)."""

from exactorder.mixing.coefficients import UndecidedBetween, alpha, beta, phi, psi, rho
from exactorder.mixing.duality import Observed, observed
from exactorder.mixing.table import Decay, decay
