"""NumPy files and workbooks."""

import datetime
import io
import sys
import zipfile

import numpy as np
import openpyxl
import pytest
from numpy.lib.format import write_array_header_1_0

import exactorder as eo
from tests.formats.samples import NAMES, WEATHER
from tests.formats.test_text import assert_reads

ARRAY = np.array([[0.5, 0.25, 0.25], [0.125, 0.75, 0.125], [0, 0.4, 0.6]])


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def npy_header(shape):
    write_array_header_1_0(file := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape})
    return file.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def archive(name, size):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr(name, b" " * size)
    return file.getvalue()


@pytest.mark.parametrize("array", [ARRAY, np.asfortranarray(ARRAY), ARRAY.astype(">f4"), ARRAY.astype(str)])
def test_arrays(array):
    assert_reads(eo.read(io.BytesIO(npy(array))), WEATHER, (0, 1, 2))


def test_a_workbook_with_a_title_a_margin_and_blanks():
    rows = [["Weather"], [], [None, None, *NAMES]]
    rows += [[None, name, *(x or None for x in row)] for name, row in zip(NAMES, ARRAY.tolist(), strict=True)]
    chain = eo.read(io.BytesIO(workbook([["Read me"]], rows, [[1]])))
    assert_reads(chain, WEATHER, NAMES)
    assert "other sheets" in " ".join(chain.notes)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: npy(np.array([[1]], dtype=object)), "pickled"),
        (lambda: npy(ARRAY * 1j), "complex"),
        (lambda: npy(ARRAY[0]), "shape"),
        (lambda: npy(ARRAY[:2]), "2×3"),
        (lambda: npy(ARRAY * np.nan), "(?i)nan"),
        (lambda: npy(ARRAY)[:-8], "cut short"),
        (lambda: npy(ARRAY)[:20], "not a whole"),
        (lambda: npy_header((10**9, 10**9)), "limit"),
        (lambda: npy_header((5000, 5000)), "cut short"),
        (lambda: workbook([[1]])[:-100], "not a whole"),
        (lambda: workbook(), "empty"),
        (lambda: workbook([[1, "=1-A1"], [0, 1]]), "row 1, column 2: the formula"),
        (lambda: workbook([[datetime.date(2020, 1, 2), 0.5], [0, 1]]), "date"),
        (lambda: archive("xl/sharedStrings.xml", 30_000_000), "unpacks"),
        (lambda: archive("matrix.npy", 1), "no .xlsx"),
    ],
)
def test_bad_files(content, cause):
    with pytest.raises(eo.InvalidInput, match=cause):
        eo.read(io.BytesIO(content()))


def test_the_error_says_what_to_install(monkeypatch):
    content = workbook([[1]])
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(eo.InvalidInput, match="pip install openpyxl"):
        eo.read(io.BytesIO(content))
