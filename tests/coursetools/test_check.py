import numpy as np
import pytest

from coursetools import check


@pytest.mark.parametrize("got", [[1, 2], (1.0, 2.0), np.array([1, 2], "float32"), [1 + 0j, 2]])
def test_close_accepts_any_container_of_the_right_numbers(got):
    assert check.close(got, np.array([1.0, 2.0]), "lesson") is None


@pytest.mark.parametrize("scale", [1e-30, 1.0, 1e30])
def test_close_is_relative_to_the_largest_expected_entry(scale):
    expected = scale * np.array([1.0, 0.0])
    check.close(expected + scale * 0.9e-8, expected, "lesson")
    for error in (1.1e-8, 1.1e-8j):
        with pytest.raises(check.CheckFailed, match="lesson"):
            check.close(expected + scale * error, expected, "lesson")


@pytest.mark.parametrize(
    ("got", "cause"),
    [
        (None, "`return` missing"),
        (1.0, r"shape \(2,\), but got \(\)"),
        ([[1.0], [1.0]], r"but got \(2, 1\)"),
        ([1.0, np.nan], "NaN"),
        ("one", "got a str"),
        ([1.0, 3.0], "differ by 2"),
    ],
)
def test_close_says_what_is_wrong(got, cause):
    with pytest.raises(check.CheckFailed, match=cause):
        check.close(got, [1.0, 1.0], "lesson")


def test_nothing_is_close_to_nan():
    with pytest.raises(check.CheckFailed, match="NaN"):
        check.close(1.0, np.nan, "lesson")


def test_the_first_line_holds_no_expected_value():
    with pytest.raises(check.CheckFailed) as failure:
        check.close(1.0, 12345.0, "lesson")
    first, rest = str(failure.value).split("\n", 1)
    assert first == "lesson"
    assert "12345" in rest


@pytest.mark.parametrize("condition", [False, [True, False], [], None])
def test_that_needs_entries_and_all_of_them_true(condition):
    with pytest.raises(check.CheckFailed, match="lesson"):
        check.that(condition, "lesson")


def test_slope_tells_one_order_from_the_next():
    h = np.logspace(-3, -1, 5)
    check.slope(h, 7 * h**2, 2, "lesson")
    with pytest.raises(check.CheckFailed, match=r"slope is 1\.00"):
        check.slope(h, 7 * h, 2, "lesson")
    with pytest.raises(check.CheckFailed, match="positive"):
        check.slope(h, 0 * h, 2, "lesson")


@pytest.mark.parametrize(
    "wrong",
    [
        lambda: check.that(np.nan, "No."),
        lambda: check.that((x > 1 for x in [1, 2]), "No."),
        lambda: check.close(5, 1, "No.", atol=np.nan),
        lambda: check.slope([1, 2], [1j, 2j], 1, "No."),
    ],
)
def test_nothing_passes_only_because_it_cannot_be_compared(wrong):
    with pytest.raises(check.CheckFailed, match="No"):
        wrong()
