"""Functions for workers, which must be able to import them."""

import os
import threading

import sympy

import exactorder as eo


def variance(n, hold):
    return eo.asymptotic_variance(eo.samplers.lazy(eo.samplers.metropolis(range(1, n + 1)), hold), range(n))


def results(n):
    P = eo.samplers.lazy(eo.samplers.metropolis(range(1, n + 1)), sympy.Symbol("h"))
    verdict = eo.dominates(P, eo.samplers.barker(range(1, n + 1)))
    return P, verdict, verdict.region


def eigenvalues_suffice(P, Q):
    return not eo.dominates(P, Q, "eigenvalue") or eo.dominates(P, Q)


def is_small(P):
    return len(P.states) < 4


class Awkward(Exception):
    def __init__(self, one, other):
        super().__init__(f"{one} and {other}")


def awkward(n):
    if n == 90:
        raise Awkward(1, 2)
    return threading.Lock() if n == 100 else n


def dies(n):
    return os._exit(1) if n == 3 else n
