import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from coursetools import problemsets
from coursetools.grading.feedback import with_math
from coursetools.grading.mathml import typeset


def parsed(html):
    return BeautifulSoup(html, "html.parser")


def test_every_formula_of_the_student_notebooks_is_typeset():
    sets = problemsets.read_all(Path(__file__).parents[2] / "book/exercises")
    cells = [cell for s in sets for cell in problemsets.student_notebook(s).cells]
    page = parsed("".join(with_math(c.source) for c in cells if c.cell_type == "markdown"))
    formulas = page.select("math")
    assert len(formulas) > 500
    assert page.select("code") == []
    assert [formula["title"] for formula in formulas if re.search(r"[\\&]", formula.text)] == []


def test_letters_that_differ_by_their_alphabet_stay_different():
    assert (
        parsed(typeset(r"K \mathbf K \mathcal M \mathcal A \mathbb R \mathbb E")).text == "K𝐊ℳ𝒜ℝ𝔼"
    )


def test_aligned_lines_are_rows():
    rows = parsed(typeset(r"\begin{aligned} a &= b \\ &< c \end{aligned}")).select("mtr")
    assert [row.text for row in rows] == ["a=b", "<c"]


@pytest.mark.parametrize("tex", [r"\frac{a", "x^1^2"])
def test_a_broken_formula_is_shown_as_typed(tex):
    assert typeset(tex) == f"<code>{tex}</code>"


@pytest.mark.parametrize(
    "tex",
    [r"\text{<b>x</b>}", r"\text{&lt;b&gt;x}", r"\href{other.html}{x}", r"\frac{<b>x", 'x"><b>'],
)
def test_a_formula_cannot_add_html(tex):
    page = parsed(typeset(tex))
    assert "x" in page.text
    assert page.select("b, [href]") == []
