"""Pasted text and text files."""

import io
from pathlib import Path

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactorder as eo
from tests.formats.samples import (
    BAD,
    CLOSE_CALLS,
    LABELLED,
    LABELLED_WEATHER,
    NAMES,
    PLAIN,
    UNLABELLED_WEATHER,
    WEATHER,
)
from tests.known import rows

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def assert_reads(chain, matrix, states):
    expected = (eo.Generator if matrix.startswith("-") else eo.Kernel)(rows(matrix))
    assert type(chain) is type(expected)
    assert (chain.matrix - expected.matrix).applyfunc(sympy.cancel).is_zero_matrix
    assert chain.states == states


@pytest.mark.parametrize("form", UNLABELLED_WEATHER)
def test_unlabelled_forms(form):
    assert_reads(eo.parse(UNLABELLED_WEATHER[form]), WEATHER, (0, 1, 2))


@pytest.mark.parametrize("form", LABELLED_WEATHER)
def test_labelled_forms(form):
    assert_reads(eo.parse(LABELLED_WEATHER[form]), WEATHER, NAMES)


@pytest.mark.parametrize(("text", "matrix", "states"), CLOSE_CALLS)
def test_labels_are_told_from_entries(text, matrix, states):
    assert_reads(eo.parse(text), matrix, states)


@pytest.mark.parametrize(("text", "cause"), BAD, ids=[text[:40] for text, _ in BAD])
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(text, cause, tmp_path):
    (path := tmp_path / "bad.csv").write_bytes(text.encode())
    with pytest.raises(eo.InvalidInput, match=cause) as error:
        eo.read(path)
    assert "bad.csv" in str(error.value) and "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (UNLABELLED_WEATHER["title and footer"], "Line 1, 'Weather 3 states', was skipped"),
        (UNLABELLED_WEATHER["percent"], "Blank cells"),
        (UNLABELLED_WEATHER["decimal commas"], "decimal points"),
        (UNLABELLED_WEATHER["latex factor"], "factor 1/40"),
        (UNLABELLED_WEATHER["r by column"], "column by column"),
        (LABELLED_WEATHER["reordered"], "order of the rows"),
        (LABELLED_WEATHER["abbreviated"], "same order"),
        (LABELLED_WEATHER["totals"], "'Total' is no state"),
        ("0,1,2\n" + PLAIN, "Line 1 was read as the labels"),
    ],
)
def test_every_liberty_is_noted(text, note):
    assert note in " ".join(eo.parse(text).notes)


def test_a_clean_file_has_no_notes():
    assert eo.parse(PLAIN).notes == eo.parse(LABELLED).notes == ()


def test_paths_and_open_files(tmp_path):
    (path := tmp_path / "weather").write_text(LABELLED)
    for source in (path, str(path), io.StringIO(LABELLED), io.BytesIO(LABELLED.encode())):
        assert_reads(eo.read(source), WEATHER, NAMES)
    for source, cause in [
        (tmp_path, "directory"),
        (tmp_path / "none", "No such file"),
        (PLAIN, "use parse"),
        (3, "path or an open file"),
        (io.BytesIO(LABELLED.encode("utf-16")), "UTF-8"),
    ]:
        with pytest.raises(eo.InvalidInput, match=cause):
            eo.read(source)


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(2**31)
    with pytest.raises(eo.InvalidInput, match="limit"):
        eo.read(tmp_path / "huge.csv")


def test_options_reach_the_chain():
    assert eo.parse("1 0; 0 1", pi=[1, 3]).pi == (sympy.Rational(1, 4), sympy.Rational(3, 4))
    assert eo.parse('{"matrix": [[1, 0], [0, 1]], "pi": [1, 0], "kind": "kernel"}').pi == (1, 0)
    with pytest.raises(eo.InvalidInput, match="row"):
        eo.parse(PLAIN, kind="generator")
    with pytest.raises(eo.InvalidInput):
        eo.parse("1-p p; p 1-p", where="p < 1/2").subs({"p": 1})


def test_printed_digits_reach_the_rules_for_rounded_numbers():
    doubles = (
        "6.999999999999999556e-01 2.999999999999999889e-01\n1.000000000000000056e-01 9.000000000000000222e-01"
    )
    assert_reads(eo.parse(doubles), "7/10 3/10; 1/10 9/10", (0, 1))
    with pytest.raises(eo.InvalidInput, match="--rounded"):
        eo.read(EXAMPLES / "sandwich.csv")
    assert eo.read(EXAMPLES / "sandwich.csv", rounded=True).notes


def test_matrixmarket_is_sparse_and_exact():
    size, rate = 20_000, "0.1234567890123456789012345"
    entries = [f"{i + 1} {i} {rate}" for i in range(1, size, 2)] + [
        f"{i} {i} -{rate}" for i in range(1, size + 1)
    ]
    banner = f"%%MatrixMarket matrix coordinate real symmetric\n{size} {size} {len(entries)}\n"
    assert len(eo.parse(banner + "\n".join(entries)).closed_classes) == size // 2
    small = eo.parse(f"%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 {rate}\n1 1 -{rate}")
    assert small.matrix[0, 1] == sympy.Rational(1234567890123456789012345, 10**25)


@st.composite
def damaged(draw):
    text = draw(st.sampled_from([*UNLABELLED_WEATHER.values(), *LABELLED_WEATHER.values()]))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        patch = draw(st.text(",;\t\n \"'[]{}()&\\|-01a.%=", max_size=2) | st.text(max_size=1))
        text = text[:start] + patch + text[start + draw(st.sampled_from([0, 1, 5, 1000])) :]
    return text


@settings(max_examples=400)
@given(damaged() | st.binary(max_size=30))
def test_damaged_input_gives_a_chain_or_a_clear_error(content):
    try:
        eo.parse(content) if isinstance(content, str) else eo.read(io.BytesIO(content))
    except (eo.InvalidInput, eo.Undecided) as error:
        assert "\n" not in str(error)


@settings(max_examples=150)
@given(st.data())
def test_any_layout_of_any_kernel_reads_back(data):
    size = data.draw(st.integers(2, 4))
    weights = st.lists(st.integers(0, 2), min_size=size, max_size=size).filter(any)
    matrix = [[sympy.Rational(w, sum(row)) for w in row] for row in (data.draw(weights) for _ in range(size))]
    labels = data.draw(st.sampled_from([range(size), range(1, size + 1), "pqrs"[:size]]))
    order = data.draw(st.permutations(range(size)))
    zero, corner = data.draw(st.sampled_from(["0", ""])), data.draw(st.sampled_from(["", "state"]))
    lines = [[corner, *(labels[j] for j in order)]]
    lines += [[label, *(row[j] or zero for j in order)] for label, row in zip(labels, matrix, strict=True)]
    mark, end = data.draw(st.sampled_from(",;\t")), data.draw(st.sampled_from(["\n", "\r\n", "\n\n"]))
    chain = eo.parse(end.join(mark.join(map(str, line)) for line in lines))
    assert (chain.matrix.tolist(), chain.states) == (matrix, tuple(labels))
    plain = eo.parse(end.join(mark.join(str(entry or zero) for entry in row) for row in matrix))
    assert plain.matrix.tolist() == matrix
