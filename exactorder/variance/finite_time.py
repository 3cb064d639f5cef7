"""Second moments after finitely many steps, or at a finite time."""

from functools import singledispatch
from typing import Any

import sympy

from exactorder.algebra.matrix import Matrix
from exactorder.algebra.numbers import to_sympy
from exactorder.algebra.powers import power_apply
from exactorder.algebra.vector import ONE, Vector
from exactorder.chains.build import as_kernel, as_process
from exactorder.chains.operator import Process
from exactorder.chains.states import whole_number
from exactorder.chains.validation import start_law


def autocovariance(chain: Any, f: Any, lag: Any) -> sympy.Expr:
    """Return ``Cov(f(X_0), f(X_lag)) = <f, P^lag f>`` for the stationary chain. For a generator, ``lag`` is a time.

    >>> autocovariance([["3/4", "1/4"], ["1/4", "3/4"]], [1, -1], lag=2)
    1/4
    """
    return autocovariance_of(as_process(chain), f, lag)


@singledispatch
def autocovariance_of(process: Process, f: Any, lag: Any) -> sympy.Expr:
    """A process that has no exact operator registers its own."""
    operator, (values,) = process.represent([f])
    weighted = operator.gram.apply(operator.centre(values)) / operator.mass
    if not operator.discrete:
        from exactorder.variance.discretization import exponential_moment

        return exponential_moment(operator.step, weighted, values, lag)
    return to_sympy(weighted.dot(power_apply(operator.step, values, whole_number(lag, "lag"))))


def mean_squared_error(P: Any, f: Any, n: int, start: Any = None) -> sympy.Expr:
    """Return ``E[(mean of f(X_0) … f(X_{n−1}) − E_π f)²]``. ``start`` is a state or a law, by default π.

    >>> mean_squared_error([["3/4", "1/4"], ["1/4", "3/4"]], [1, -1], n=2)
    3/4
    """
    kernel, n = as_kernel(P), whole_number(n, "n", least=1)
    size, values = kernel.size, kernel.values(f)
    centred = values - kernel.probabilities.dot(values)
    law = kernel.probabilities if start is None else start_law(start, kernel.states)

    # From each state, a = E[S] and b = E[S²] grow by a ← f + Pa and b ← f² + 2f·Pa + Pb: one linear map.
    constant, first, second = 2 * size, [], []
    for value, row in zip(centred, kernel.step.row_dicts(), strict=True):
        first.append({**row, constant: value})
        later = {size + j: p for j, p in row.items()}
        second.append({**{j: 2 * value * p for j, p in row.items()}, **later, constant: value * value})
    recurrence = Matrix.of_rows([*first, *second, {constant: ONE}])
    moments = power_apply(recurrence, Vector.concatenate([Vector.full(constant), Vector.full(1, ONE)]), n)
    return to_sympy(law.dot(moments[size:constant]) / n**2)
