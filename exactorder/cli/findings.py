"""Several quantities in one answer, where one that cannot be had does not hide the others."""

from collections.abc import Callable
from typing import Any

from exactorder.errors import NotApplicable, Undecided


class Findings:
    """Collects the reason for each quantity that is missing."""

    def __init__(self) -> None:
        self.missing: dict[str, str] = {}

    def attempt(self, name: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """Return the function's value, or ``None`` if it is undecided or has no meaning here."""
        try:
            return function(*arguments)
        except Undecided as error:
            self.missing[name] = f"undecided. {error}"
        except NotApplicable as error:
            self.missing[name] = f"not applicable. {error}"
        return None

    @property
    def notes(self) -> list[str]:
        names_by_reason: dict[str, list[str]] = {}
        for name, reason in self.missing.items():
            names_by_reason.setdefault(reason, []).append(name)
        return [f"{', '.join(names)}: {reason}" for reason, names in names_by_reason.items()]


def cell(value: Any) -> Any:
    """Return how a table shows a finding."""
    return "?" if value is None else "yes" if value is True else "no" if value is False else value
