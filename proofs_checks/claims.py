"""A claim has a recorded outcome. Running it gives an observed one, from its findings alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

from proofs_checks.evidence import Finding, Findings, Role


class Outcome(Enum):
    HOLDS = "holds"
    CORRECTED = "corrected"  # refuted as printed, and a corrected statement holds
    UNCHECKABLE = "uncheckable"
    FAILED = "failed"  # the findings support none of the above


HOLDS, CORRECTED, UNCHECKABLE, FAILED = Outcome


@dataclass(frozen=True)
class Claim:
    name: str
    recorded: Outcome
    statement: str
    check: Callable[[], Findings]

    def run(self) -> "Row":
        findings: list[Finding] = []
        try:
            findings.extend(self.check())
        except Exception as error:  # one broken row must not hide the others
            findings.append(Finding("error", f"{type(error).__name__}: {error}", False))
        return Row(self, findings)


@dataclass(frozen=True)
class Row:
    claim: Claim
    findings: Sequence[Finding]

    @property
    def observed(self) -> Outcome:
        printed, corrections, asides, overreaches = (
            {finding.holds for finding in self.findings if finding.role is role} for role in Role
        )
        lacks_certificate = any(not (finding.holds or finding.certificates) for finding in self.findings)
        if lacks_certificate or False in corrections | asides or True in overreaches:
            return FAILED
        if not printed:
            return UNCHECKABLE
        if printed == {True}:
            return HOLDS
        return CORRECTED if printed == {False} and corrections else FAILED

    @property
    def is_as_recorded(self) -> bool:
        return self.observed is self.claim.recorded


def claim(name: str, recorded: Outcome, statement: str) -> Callable[[Callable[[], Findings]], Claim]:
    """Turn a function that yields findings into a row of the table."""
    return lambda check: Claim(name, recorded, statement, check)
