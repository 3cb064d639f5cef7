"""The verdicts of several orders, in both directions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from exactorder.errors import InvalidInput, NotApplicable, Undecided
from exactorder.render.report import Displayed, Report
from exactorder.results.verdict import Verdict


class Verdicts(Mapping[str, Verdict]):
    """One direction of a comparison. Each order is decided when first asked for, and raises as ``dominates`` does."""

    def __init__(self, decide: Callable[[str], Verdict], orders: Sequence[str]) -> None:
        self._decide, self._orders = decide, tuple(orders)
        self._outcomes: dict[str, Verdict | Undecided | NotApplicable] = {}

    def outcome(self, order: str) -> Verdict | Undecided | NotApplicable:
        if order not in self._outcomes:
            try:
                self._outcomes[order] = self._decide(order)
            except (Undecided, NotApplicable) as error:
                self._outcomes[order] = error
        return self._outcomes[order]

    def __getitem__(self, order: str) -> Verdict:
        outcome = self.outcome(order)
        if isinstance(outcome, InvalidInput | Undecided):
            raise outcome
        return outcome

    def __contains__(self, order: object) -> bool:
        return order in self._orders

    def __iter__(self) -> Iterator[str]:
        return iter(self._orders)

    def __len__(self) -> int:
        return len(self._orders)

    def as_dict(self) -> dict[str, dict[str, Any]]:
        return {order: self._entry(order) for order in self}

    def _entry(self, order: str) -> dict[str, Any]:
        try:
            verdict = self[order]
            return {"status": "holds" if verdict else "fails", **verdict.as_dict()}
        except Undecided as error:
            return {"status": "undecided", "holds": None, "reason": str(error)}
        except NotApplicable as error:
            return {"status": "not applicable", "holds": None, "reason": str(error)}


class Comparison(Displayed):
    """``forward[order]`` is whether P dominates Q, and ``backward[order]`` is whether Q dominates P."""

    def __init__(self, forward: Verdicts, backward: Verdicts, notes: Sequence[str] = ()) -> None:
        self.forward, self.backward, self.notes = forward, backward, tuple(notes)

    def as_dict(self) -> dict[str, Any]:
        """Return every answer as data for JSON."""
        return {
            "forward": self.forward.as_dict(),
            "backward": self.backward.as_dict(),
            "notes": list(self.notes),
        }

    def report(self) -> Report:
        directions = {"P over Q": self.forward.as_dict(), "Q over P": self.backward.as_dict()}
        words = {"holds": "yes", "fails": "no", "undecided": "UNDECIDED", "not applicable": "not applicable"}
        rows = [
            [order, *(words[side[order]["status"]] for side in directions.values())] for order in self.forward
        ]
        remarks = []
        for name, side in directions.items():
            orders_by_reason: dict[str, list[str]] = {}
            for order, entry in side.items():
                if not entry["holds"]:
                    orders_by_reason.setdefault(entry["reason"], []).append(order)
            remarks += [
                f"{name}, {' and '.join(orders)}: {reason}" for reason, orders in orders_by_reason.items()
            ]
        return Report("Which chain dominates?", ["order", *directions], rows, [*remarks, *self.notes])
