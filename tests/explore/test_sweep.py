import math
import pickle
from fractions import Fraction
from itertools import count

import pytest
import sympy

import exactorder as eo
from exactorder.samplers import barker, lazy, metropolis


def beats_barker(hold):
    return eo.dominates(lazy(metropolis([1, 2]), hold), barker([1, 2]))


def test_rows_keep_exact_results_and_a_failure_is_neither_true_nor_false(tmp_path):
    table = eo.sweep(beats_barker, {"hold": ["1/3", 2, Fraction(1, 2)]})
    first, failed, last = table.rows

    assert first["result"].holds and last["result"].witness == (1, 0) and "error" not in first
    assert failed["error"].startswith("InvalidInput: hold is a probability")
    with pytest.raises(eo.Undecided):
        bool(failed["result"])
    assert str(pickle.loads(pickle.dumps(table))) == str(table) and "1 of 3 points raised" in str(table)
    lines = table.to_csv(tmp_path / "table.csv").splitlines()
    assert [lines[0], lines[1], lines[3]] == ["hold,result,error", "1/3,True,", "1/2,False,"]
    assert (tmp_path / "table.csv").read_text() == table.to_csv()
    assert table.to_pandas()["result"].tolist() == [True, None, False]
    assert "tabular" in table.latex()
    assert table.plot().axes[0].lines[0].get_ydata()[:2].tolist() == [1, 0]


def test_long_values_print_short_and_export_whole():
    table = eo.sweep(lambda n: sympy.Rational(1, 3**n), {sympy.Symbol("n"): [1, 200]})
    assert "≈" in str(table) and str(3**200) in table.to_csv()
    frame = table.to_pandas()
    assert frame["n"].dtype == int and frame["result"].tolist() == [Fraction(1, 3), Fraction(1, 3**200)]


def test_regions_and_verdicts_inside_results_show_as_conditions_and_truth_values():
    table = eo.sweep(lambda hold: (beats_barker(0), beats_barker(hold).region), {"hold": ["h"]})
    assert "(True, (h >= 0) & (h <= 1/3))" in str(table)


def test_a_plot_has_a_line_for_each_setting_of_the_other_axes():
    table = eo.sweep(
        lambda kind, n: sympy.sqrt(n) / (n - 1 if kind == "a" else 1), {"kind": ["a", "b"], "n": [9, 4]}
    )
    lines = table.plot().axes[0].lines
    assert [line.get_xydata().tolist() for line in lines] == [[[4, 2 / 3], [9, 3 / 8]], [[4, 2], [9, 3]]]
    assert eo.sweep(lambda n: sympy.oo, {"n": [1]}).plot().axes[0].lines[0].get_ydata()[0] == math.inf
    for draw in (
        lambda: table.plot("kind"),
        lambda: table.plot("m"),
        eo.sweep(lambda n: "t", {"n": [1]}).plot,
    ):
        with pytest.raises(eo.InvalidInput):
            draw()


def test_an_empty_grid_has_no_rows():
    table = eo.sweep(lambda n: n, {"n": []})
    assert table.rows == [] and table.to_csv() == "n,result\n" and table.to_pandas().empty


@pytest.mark.parametrize(
    "grid",
    [[1, 2], {"n": 3}, {"n": "12"}, {"m": [1]}, {"result": [1]}, {1: [1]}, {"n": range(10**4), "k": count()}],
)
def test_a_faulty_grid_is_refused(grid):
    with pytest.raises(eo.InvalidInput):
        eo.sweep(lambda n, k=0: n, grid)


def test_chains_and_minima_fit_in_a_cell():
    t = sympy.Symbol("t")
    table = eo.sweep(lambda k: [metropolis([1, k]), eo.minimize(t**2 + k, "t >= 0")], {"k": [2]})
    assert "(0, 1), (1/2, 1/2)" in table.to_csv() and "value = 2" in table.to_csv()
