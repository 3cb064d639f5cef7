"""The least value of a function of one parameter."""

from dataclasses import dataclass

import sympy

from exactorder.render.report import Displayed, Report


@dataclass(frozen=True, repr=False)
class Optimum(Displayed):
    """The infimum ``value``, which may be ``-oo``, and the set ``argmin`` on which it is attained, if any."""

    value: sympy.Expr
    argmin: sympy.Set
    parameter: sympy.Symbol

    def report(self) -> Report:
        if self.argmin is sympy.S.EmptySet:
            return Report("Infimum", rows=[["value", self.value]], notes=["No admissible value attains it."])
        return Report("Minimum", rows=[["value", self.value], [f"at {self.parameter} in", self.argmin]])
