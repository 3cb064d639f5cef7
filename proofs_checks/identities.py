"""The identities behind Theorems 1, 3, 6 and 9 to 11. One proof serves kernels and generators."""

from typing import Any

import exactorder as eo
from proofs_checks.forms import inner, laplacian, poisson, squares
from proofs_checks.symbolic import H, identical, three_states


def difference_is_squares(kind: Any) -> bool:
    """``<h, (Q − P)h> = ½ Σ π_i (P_ij − Q_ij)(h_i − h_j)²`` for all pairs on three states."""
    P, Q = (three_states(name, kind, reversible=False) for name in "ab")
    return identical(inner(P, H, (Q.matrix - P.matrix) * H), squares(P, P.matrix - Q.matrix, H))


def variance_gap_identity(kind: Any) -> bool:
    """``v(f, Q) − v(f, P) = 2<h, (Q − P)h> + Σ π_i Q_ij (u_i − u_j)²`` for reversible pairs on three states.

    Here f is P's Laplacian of h, and u is h less Q's Poisson solution for f. For irreducible P every centred
    f arises, so covariance order implies efficiency order. With P and Q exchanged it gives the converse.
    """
    P, Q = three_states("a", kind), three_states("b", kind)
    f = laplacian(P) * H
    gap = eo.asymptotic_variance(Q, f) - eo.asymptotic_variance(P, f)
    return identical(
        gap / 2, inner(P, H, (Q.matrix - P.matrix) * H) + squares(Q, Q.matrix, H - poisson(Q, f))
    )


def variance_gap_is_squares(kind: Any) -> bool:
    return variance_gap_identity(kind) and difference_is_squares(kind)
