import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import sympy
from click.testing import CliRunner

import exactorder as eo
from proofs_checks.__main__ import main
from proofs_checks.cases import kernels, pairs
from proofs_checks.claims import CORRECTED, FAILED, HOLDS, UNCHECKABLE, Claim
from proofs_checks.evidence import Role, aside, corrected, equivalent, example, overreach, searched, tried
from proofs_checks.sections import CLAIMS, select
from proofs_checks.symbolic import identical

ROOT = Path(__file__).parents[2]
YES, NO = eo.is_psd([[1]]), eo.is_psd([[-1]])


def run(*arguments, **options):
    return CliRunner().invoke(main, arguments, **options)


def names(*given):
    return [claim.name for claim in select(given)]


def test_every_outcome_is_as_recorded_and_every_refutation_is_certified(tmp_path):
    command = [sys.executable, "-m", "proofs_checks", "--certificates", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=False)

    assert done.returncode == 0, done.stdout + done.stderr
    assert max(map(len, done.stdout.splitlines())) <= 100
    assert re.findall(r"^(?:ML|R|CG)-\S+", done.stdout, re.MULTILINE) == names()
    assert len(set(names())) == 84
    for claim in CLAIMS:
        assert claim.recorded is not CORRECTED or (tmp_path / f"{claim.name}-1.json").exists()
    for path in tmp_path.iterdir():
        eo.check(json.loads(path.read_text()))


def test_names_select_rows():
    assert names("ML-thm1") == ["ML-thm1"]
    assert names("R-phi-", "ML-toy", "ML-toy") == ["ML-toy", "R-phi-clt", "R-phi-beta"]
    assert names("examples") == ["ML-toy", "ML-sandwich", "ML-da", "ML-da-decimals"]
    assert names("robert") == names("R-")


def test_bad_arguments_exit_with_2(tmp_path):
    unknown = run("ML-toy", "ML-thm99")
    assert unknown.exit_code == 2 and "ML-thm99" in unknown.output and "HOLDS" not in unknown.output

    (tmp_path / "file").touch()
    assert run("ML-toy", "--certificates", str(tmp_path / "file" / "out")).exit_code == 2


def reject(_):
    raise eo.InvalidCertificate("rejected")


@pytest.mark.parametrize(
    ("module", "function", "break_it", "rows"),
    [
        (eo, "asymptotic_variance", lambda v: lambda *args: 2 * v(*args), ["ML-thm1", "ML-thm15"]),
        (eo, "asymptotic_covariance", lambda V: lambda *args: -V(*args), ["ML-thm10"]),
        (eo, "dominates", lambda _: lambda *args, **options: YES, ["ML-def2", "ML-toy", "R-iid"]),
        (eo, "is_psd", lambda _: lambda *args, **options: YES, ["ML-moebius", "R-rate-t"]),
        (eo, "check", lambda _: reject, ["ML-da", "R-finite-phi"]),
        (eo.mixing, "beta", lambda beta: lambda *args: 2 * beta(*args), ["R-beta", "R-phi-beta"]),
        (
            eo.samplers,
            "sandwich",
            lambda _: lambda joint, R: eo.samplers.data_augmentation(joint),
            ["ML-da-decimals"],
        ),
    ],
)
def test_a_broken_library_turns_rows_red(monkeypatch, module, function, break_it, rows):
    monkeypatch.setattr(module, function, break_it(getattr(module, function)))
    result = run(*rows, "R-phi", color=True)

    assert result.exit_code == 1
    assert re.findall(r"\x1b\[31m\x1b\[1m((?:ML|R)-\S+)", result.output) == names(*rows)


@pytest.mark.parametrize(
    "claim", select(["ML-thm3", "ML-thm6", "ML-thm9", "ML-thm12"]), ids=lambda claim: claim.name
)
def test_a_theorem_is_not_checked_by_the_function_that_relies_on_it(monkeypatch, claim):
    monkeypatch.setattr(eo, "dominates", lambda *args, **options: NO)
    tested = [x for x in claim.run().findings if x.role is Role.PRINTED and x.strength != "error"]
    assert tested and all(finding.holds for finding in tested)


@pytest.mark.parametrize(
    ("findings", "outcome"),
    [
        (lambda: [example("", YES), overreach(example("", NO))], HOLDS),
        (lambda: [example("", NO), corrected(example("", True))], CORRECTED),
        (lambda: [aside(example("", True))], UNCHECKABLE),
        (lambda: [example("", NO)], FAILED),
        (lambda: [example("", False), corrected(example("", True))], FAILED),
        (lambda: [example("", NO), example("", YES), corrected(example("", True))], FAILED),
        (lambda: [example("", NO), corrected(example("", NO))], FAILED),
        (lambda: [example("", YES), overreach(example("", YES))], FAILED),
        (lambda: [example("", [])], FAILED),
        (lambda: [example("", True, given=False)], FAILED),
        (lambda: [tried("", kernels(), lambda P: True, given=lambda P: False)], FAILED),
        (lambda: [searched("", lambda P: True, given=lambda P: False)], FAILED),
        (lambda: [equivalent("", pairs(), lambda P, Q: True, lambda P, Q: True)], FAILED),
    ],
)
def test_the_outcome_comes_from_the_findings_and_is_never_vacuous(findings, outcome):
    assert Claim("row", HOLDS, "", findings).run().observed is outcome


def test_identical_tells_identities_from_near_misses():
    x, y = sympy.symbols("x y")
    left = (1 / x + 1 / (2 * y)) ** -2 * sympy.exp(x)
    right = 4 * x**2 * y**2 * sympy.exp(x) / (x**2 + 4 * x * y + 4 * y**2)

    assert identical(left, right)
    assert not identical(left, right + sympy.Rational(1, 10**30))
    assert not identical(sympy.Matrix([left, x]), sympy.Matrix([right, y]))


def test_only_the_public_interface_is_used():
    for path in (ROOT / "proofs_checks").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not node.module.startswith(("exactorder", "tests")), path
            if isinstance(node, ast.Import):
                assert not any(alias.name.startswith(("exactorder.", "tests")) for alias in node.names), path


def test_the_page_of_corrections_lists_each_corrected_row():
    page = (ROOT / "docs" / "corrections.md").read_text(encoding="utf-8")
    mentioned = set(re.findall(r"(?<=[ `])(?:ML|R)-[\w.-]+", page))

    assert {claim.name for claim in CLAIMS if claim.recorded is CORRECTED} <= mentioned <= set(names())
