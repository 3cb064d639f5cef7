"""The command: run the chosen rows, print the table, and compare each outcome with the recorded one."""

import json
import re
import textwrap
from collections import Counter
from itertools import groupby
from pathlib import Path

import click

from proofs_checks.claims import CORRECTED, Outcome, Row
from proofs_checks.evidence import Finding, Role
from proofs_checks.sections import CLAIMS, select

WIDTH, NAME, LABEL = 100, 20, 13
PREFIXES = {
    Role.PRINTED: "",
    Role.CORRECTION: "Correction: ",
    Role.ASIDE: "Aside: ",
    Role.OVERREACH: "Aside: ",
}
GLUE = "\N{NO-BREAK SPACE}"
UNBROKEN = re.compile(r"\[.{,64}?]|\([^()]{,20}\)|<\w, | [−+=≤≥] | ✓")  # no line ends inside these
LEGEND = """\
proved      in symbols, for every chain of the stated size or family
exhaustive  on every irreducible kernel, or pair with one π, on 2 and 3 states, up to a denominator
random      on seeded random cases, in exact arithmetic
example     on the stated case, in exact arithmetic; "certified" if it has certificates
refuted     the line's statement is false, by the stated case
✓n          n certificates passed exactorder.check. One for a mixing coefficient or a single
            variance covers the last comparison, and not how its two numbers were computed
CORRECTED   refuted as printed, while the corrected statement passes: see docs/corrections.md"""


@click.command()
@click.argument("names", nargs=-1)
@click.option(
    "--certificates",
    "directory",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the certificates there, as ROW-1.json, ROW-2.json and so on.",
)
def main(names: tuple[str, ...], directory: Path | None) -> None:
    """Check the claims of Mira and Leisen (ML), Robert (R), and Chan and Geyer (CG).

    Each of NAMES is a row (ML-thm7), a prefix (R-) or a module (eigenvalues). The exit status is 1
    if an outcome differs from the recorded one.
    """
    try:
        claims = select(names)
    except LookupError as error:
        raise click.UsageError(str(error)) from None
    rows = []
    for section, members in groupby(claims, CLAIMS.__getitem__):
        click.secho(f"{section.__doc__}\n{'─' * WIDTH}", bold=True)
        for claim in members:
            rows.append(row := claim.run())
            show(row)
            if directory:
                save(row, directory)
    counts = Counter(row.observed for row in rows)
    tally = ", ".join(f"{outcome.value} {counts[outcome]}" for outcome in Outcome if counts[outcome])
    click.echo(f"{LEGEND}\n\nRows: {tally}.")
    if differing := [row.claim.name for row in rows if not row.is_as_recorded]:
        click.secho(f"Not as recorded: {', '.join(differing)}.", fg="red", bold=True)
        raise SystemExit(1)
    click.echo("Every outcome is as recorded.")


def show(row: Row) -> None:
    colour = "red" if not row.is_as_recorded else "yellow" if row.observed is CORRECTED else None
    click.secho(lines(row.claim.name, row.observed.name, row.claim.statement), fg=colour, bold=True)
    for finding in row.findings:
        click.echo(describe(finding))
    if not row.is_as_recorded:
        click.secho(lines("", "DIFFERS", f"The recorded outcome is {row.claim.recorded.name}."), fg="red")
    click.echo()


def describe(finding: Finding) -> str:
    label = finding.strength if finding.holds else "refuted" if finding.certificates else "failed"
    checked = f" ✓{len(finding.certificates)}" if finding.certificates else ""
    return lines("", f" {label}", PREFIXES[finding.role] + finding.text + checked)


def lines(name: str, label: str, text: str) -> str:
    head = name.ljust(NAME) + label.ljust(LABEL)
    glued = UNBROKEN.sub(lambda match: match[0].replace(" ", GLUE), text)
    filled = textwrap.fill(
        glued, WIDTH, initial_indent=head, subsequent_indent=" " * len(head), break_on_hyphens=False
    )
    return filled.replace(GLUE, " ")


def save(row: Row, directory: Path) -> None:
    certificates = (certificate for finding in row.findings for certificate in finding.certificates)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        for number, certificate in enumerate(certificates, 1):
            (directory / f"{row.claim.name}-{number}.json").write_text(json.dumps(certificate) + "\n")
    except OSError as error:
        raise click.UsageError(f"Cannot write to {directory}: {error.strerror}.") from None


if __name__ == "__main__":
    main(prog_name="python -m proofs_checks")
