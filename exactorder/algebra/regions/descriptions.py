"""The set on which a family holds, as intervals or as a short condition."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cmp_to_key
from itertools import groupby
from typing import TypeAlias

from exactorder.algebra.numbers import Element, Number, enclose, is_algebraic, sign, to_root
from exactorder.algebra.regions.box import Interval
from exactorder.algebra.regions.conditions import (
    ANY_SIGN,
    FALSE,
    NONZERO,
    NULL,
    TRUE,
    Condition,
    Sign,
    Signs,
    all_of,
    any_of,
)
from exactorder.algebra.regions.criteria import Definite
from exactorder.algebra.regions.cylinders import Cell
from exactorder.algebra.regions.facts import Facts
from exactorder.algebra.regions.families import Family, Meets, branches
from exactorder.algebra.regions.partition import Partition, Rule, solved
from exactorder.deadline import checkpoint

MOST_ROUNDS_OF_CUTS = 6
Pattern: TypeAlias = tuple[int, ...]  # the sign of each factor on a cell


def intervals(partitions: Sequence[Partition]) -> list[Interval]:
    """Return the maximal intervals on which a family in one parameter holds, ascending."""
    return merged(piece for partition in partitions for piece in _runs(partition))


def merged(pieces: Iterable[Interval]) -> list[Interval]:
    """Sort disjoint intervals, and join those that meet."""
    joined: list[Interval] = []
    for piece in sorted(pieces, key=cmp_to_key(_order)):
        if (
            joined
            and (joined[-1].high_closed or piece.low_closed)
            and not compare(joined[-1].high, piece.low)
        ):
            joined[-1] = joined[-1]._replace(high=piece.high, high_closed=piece.high_closed)
        else:
            joined.append(piece)
    return joined


def _runs(partition: Partition) -> Iterator[Interval]:
    answers, space = partition.answers(), partition.space
    (stack,) = space.decomposition.stacks(only_open=False)
    for holds, run in groupby(stack, key=answers.get):
        if holds:
            cells = list(run)
            low, high = space.ends(cells[0])[0], space.ends(cells[-1])[1]
            yield Interval(low, high, cells[0].is_section, cells[-1].is_section)


def _order(a: Interval, b: Interval) -> int:
    if a.low is None or b.low is None:
        return -1 if a.low is None else 1
    return compare(a.low, b.low) or b.low_closed - a.low_closed


def compare(a: Number, b: Number) -> int:
    """Return the sign of ``a − b``. Balls come first, since the field of two roots can be huge."""
    x, y = enclose(a, 256), enclose(b, 256)
    if not x.overlaps(y):
        return 1 if x > y else -1
    return to_root(a).compare(to_root(b)) if is_algebraic(a) and is_algebraic(b) else sign(a - b)


def short_condition(partition: Partition) -> Condition:
    """Return a condition in the signs of few polynomials that picks out the cells on which the family holds.

    Where the signs at hand do not tell the cells apart, values of the quadratic form are added.
    """
    facts = partition.space.facts
    for _ in range(MOST_ROUNDS_OF_CUTS):
        confused = _confused(partition, only_open=True) or _confused(partition, only_open=False)
        if not confused:
            return facts.given(_separating(partition)).condition()
        if not _add_cuts(partition, confused):
            break
    return defining_condition(partition.rule.family, facts)


def _patterns(partition: Partition, only_open: bool) -> tuple[set[Pattern], dict[Cell, Pattern]]:
    """Return the patterns on which the family holds, and that of each cell on which it fails."""
    space, answers = partition.space, partition.answers(only_open)
    found = {cell: tuple(space.sign(cell, factor) for factor in space.factors) for cell in answers}
    return {found[c] for c in found if answers[c]}, {c: found[c] for c in found if not answers[c]}


def _confused(partition: Partition, only_open: bool) -> list[Cell]:
    holding, failing = _patterns(partition, only_open)
    return [cell for cell, pattern in failing.items() if pattern in holding]


def _add_cuts(partition: Partition, confused: list[Cell]) -> bool:
    space, cuts = partition.space, []
    for cell in (cell for cell in confused if cell.is_rational):
        at = space.setter(cell)
        with suppress(ZeroDivisionError):  # a special cell, at which the matrix has a pole
            if all(sign(at(cut)) >= 0 for cut in cuts):
                matrices = (c for c in partition.rule.criteria if isinstance(c, Definite))
                cuts += filter(None, (criterion.cut(space, cell) for criterion in matrices))
    known = len(space.factors)
    space.add(cuts)
    return len(space.factors) > known


def _separating(partition: Partition) -> Condition:
    """Cover the patterns that hold by few products of sign sets, each of which has no pattern that fails."""
    holding, cells = _patterns(partition, only_open=False)
    failing, factors = set(cells.values()), list(partition.space.factors)
    terms = []
    while holding:
        term = _widest_term(
            sorted(holding, key=lambda pattern: (pattern.count(0), pattern)), failing, factors
        )
        holding = {pattern for pattern in holding if not _has(term, pattern)}
        terms.append(
            all_of(Sign(f, signs) for f, signs in zip(factors, term, strict=True) if signs != ANY_SIGN)
        )
    return any_of(terms)


def _widest_term(holding: list[Pattern], failing: set[Pattern], factors: list[Element]) -> list[Signs]:
    term: list[Signs] = [frozenset()] * len(factors)

    def widened(wider: list[Signs]) -> list[Signs]:
        checkpoint()
        return term if any(_has(wider, pattern) for pattern in failing) else wider

    for pattern in holding:
        term = widened([signs | {s} for signs, s in zip(term, pattern, strict=True)])
    for k in sorted(range(len(factors)), key=lambda k: -len(factors[k].numerator)):
        term = widened([*term[:k], ANY_SIGN, *term[k + 1 :]])
    return term


def _has(term: list[Signs], pattern: Pattern) -> bool:
    return all(s in signs for signs, s in zip(term, pattern, strict=True))


def defining_condition(family: Family, facts: Facts) -> Condition:
    """Return the family's own conditions, case by case. They are exact in any number of parameters, but long."""
    if isinstance(family, Meets):
        return facts.given(family.condition).condition()
    if not (facts.box or facts.is_empty):
        return TRUE if family.settle().holds else FALSE
    return any_of(_without_kinks(piece, part) for piece, part in branches(family, facts))


def _without_kinks(family: Family, facts: Facts) -> Condition:
    rule = Rule(family, facts, len(facts.box))
    cases = [all_of([*(Sign(f, NONZERO) for f in rule.special), *(c.condition() for c in rule.criteria)])]
    for sheet in (sheet for factor in rule.special for sheet in solved(factor, facts)):
        if not (rest := sheet.facts(facts)).is_empty:
            on_sheet = defining_condition(family.map(sheet.substitution), rest)
            cases.append(all_of([Sign(sheet.equation, NULL), on_sheet]))
    return facts.given(any_of(cases)).condition()
