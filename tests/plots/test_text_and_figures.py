import jax
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure

from coercivity import plots


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("0.35", 0.354, 0.356),
        ("0.350", 0.3504, 0.351),
        ("−2", -2.4, 2.0),
        ("100", 100.4, 101),
        ("1,024", 1024, 1025),
        ("2.7e-3", 0.00274, 0.00276),
        (r"2.7 \times 10^{-3}", 0.00266, 0.0266),
        (r"4\cdot10^5", 4.4e5, 4.6e5),
        (r"12\%", 0.124, 12),
        ("10^{-8}", 3e-8, 4e-8),
        ("1.0", 1.0, np.nan),
        ("10^3", 900, np.inf),
    ],
)
def test_a_quoted_number_must_agree_to_its_last_digit(text, right, wrong):
    plots.quoted(text, right)
    with pytest.raises(AssertionError, match="The prose says"):
        plots.quoted(text, wrong)


@pytest.mark.parametrize("text", ["", "half", "%", "1/2", "0,5", "0,500"])
def test_only_numbers_can_be_quoted(text):
    with pytest.raises(ValueError, match="must be a number"):
        plots.quoted(text, 0.5)


def test_a_table_keeps_integers_and_protects_its_bars():
    table = plots.table({r"$\|v\|$": [np.float32(0.5)], "a|b": [123456], "c": ["<i>"]}, ".2f")
    assert table.text.splitlines() == [
        r"| $\Vert{}v\Vert{}$ | a\|b | c |",
        "| --: | --: | :-- |",
        r"| 0.50 | 123456 | \<i\> |",
    ]


def test_ragged_columns_are_refused():
    with pytest.raises(ValueError, match="equal length"):
        plots.table({"a": [1, 2], "b": [1]})


@jax.jit
def double(x):
    """Twice x.

    >>> float(double(1))
    2.0
    """
    return 2 * x


def test_the_source_of_a_jitted_kernel_is_shown_without_its_doctest():
    assert '"""Twice x."""\n    return 2 * x' in plots.show_source(double).text
    assert "def double(x):\n    return 2 * x" in plots.show_source(double, docstring=False).text


def test_a_reference_slope_is_the_prediction_and_not_a_fit():
    h = np.array([0.0, 0.01, 0.1, 1.0])
    x, y = plots.reference_slope(Figure().add_subplot(), h, 5 * h**3, 2, shift=2).get_data()
    np.testing.assert_allclose(y, 2 * 5 * 0.1 * x**2)


@pytest.mark.parametrize("count", [2, 3])
def test_no_label_crosses_a_cut_between_panels(count):
    axes = plots.panels(count, ylabel="state")
    axes[1].set_yticks([0, 1], ["0", "a long label"])
    figure = plt.gcf()
    figure.draw_without_rendering()
    plt.close(figure)
    width = figure.bbox.width / count
    for place, ax in enumerate(axes):
        assert place * width <= ax.get_tightbbox().x0 < ax.get_tightbbox().x1 <= (place + 1) * width


def test_four_panels_are_refused():
    with pytest.raises(ValueError, match="second figure"):
        plots.panels(4)


def test_a_column_of_shape_n_by_1_is_a_list_of_numbers():
    column = np.array([[1 / 3], [2.0]], dtype=np.float32)
    assert plots.table({8: column}, ".2f").text == plots.table(
        {"8": ["0.33", "2.00"]}
    ).text.replace(":--", "--:")
    assert plots.Slider(column).names == ["0.333", "2"]
    plots.quoted("0.33", column[0])


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: plots.panels(1.5), "panels"),
        (lambda: plots.shades(plots.STATE, -1), "count"),
        (lambda: plots.reference_slope(Figure().add_subplot(), [1], [1], np.nan), "slope"),
        (lambda: plots.reference_slope(Figure().add_subplot(), [1], [1], 1, shift=0), "shift"),
        (lambda: plots.table([[1, 2]]), "columns"),
        (lambda: plots.table({"name": "text"}), "'name'"),
        (lambda: plots.quoted(0.5, 0.5), "text"),
    ],
)
def test_bad_input_is_refused_by_name(call, name):
    with pytest.raises((TypeError, ValueError), match=name):
        call()
