"""One small book, built from the authors' skeleton: its widgets, buttons, editions and PDF."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from sphinx.errors import ConfigError

from coursetools import pdf
from coursetools.buttons import find_repository
from coursetools.edition import with_solutions
from coursetools.execution import record_of

ROOT = Path(__file__).parents[2]
MARKUP = "</script><b id='injected'>\"*x*\" & {ref}`y` |"
SOLUTION = "centered difference quotient of"
ACTIONS = {"GITHUB_REPOSITORY": "owner/course", "GITHUB_REF_NAME": "main"}
LONG_FORMULA = (
    r"So $q = a(x_1 + y_1) + b(x_2 + y_2) = c(x_3 + y_3) + d(x_4 + y_4) \le e(x_5 + y_5)$, *as* "
    "we said."
)
# The symbols of a formula, line by line, and how far its ends are from the lines of its neighbors.
LINES = """paragraph => {
    const middle = box => (box.top + box.bottom) / 2, lines = [];
    const codes = symbol => [...symbol.querySelectorAll('mjx-c')].map(c => c.classList[0].slice(5));
    const symbols = [...paragraph.querySelectorAll('mjx-math > :not(span)')];
    const boxes = symbols.map(symbol => symbol.getBoundingClientRect());
    symbols.forEach((symbol, i) => {
        if (i === 0 || boxes[i].left < boxes[i - 1].left) lines.push([]);
        lines.at(-1).push(...codes(symbol));
    });
    const word = new Range();
    word.selectNode(paragraph.firstChild);
    const after = paragraph.querySelector('em').getBoundingClientRect();
    return [lines, middle(boxes[0]) - middle(word.getClientRects()[0]),
        middle(boxes.at(-1)) - middle(after)];
}"""


def skeleton(guide):
    text = (ROOT / "docs" / guide).read_text("utf-8")
    return re.search(r"(?ms)^(`{4,})markdown\n(.*?)^\1$", text)[2]


@pytest.fixture(scope="module")
def book(small_book):
    book = small_book()
    book.write("book/03-collisions.md", skeleton("writing-a-chapter.md"))
    book.write("book/exercises/03-collisions.md", skeleton("writing-a-problem-set.md"))
    book.write("book/index.md", f"# Front page\n\n{LONG_FORMULA}\n")
    book.page(
        "04-jets",
        "% marking-notes",
        f"from coercivity import plots\ntext = {MARKUP!r}\nplots.table({{text: [text]}})",
        "def draw(ax, name, n):\n"
        "    ax.plot([n, len(name)])\n"
        "    return f'{name} {n}'\n"
        "plots.explore(draw, alt=text, name=plots.Slider(['a', text], text), n=[1, 2, 3])",
    )
    result = book.build(**ACTIONS)
    assert result.returncode == 0, result.stdout
    return book


@pytest.mark.slow
class TestSmallBook:
    def test_outputs_depend_on_the_library_files_that_were_imported(self, book):
        files = json.loads(record_of(book.root, "book/03-collisions").read_text())["files"]
        assert {"widget.py", "book.mplstyle"} <= {Path(file).name for file in files}
        assert not any("hyco" in file or "site-packages" in file for file in files)

    def test_labels_stay_text(self, book, offline):
        with offline(book.site, "book/04-jets") as page:
            assert page.locator("#injected").count() == 0
            assert page.locator(".explore label span").first.text_content() == MARKUP
            assert page.locator(".explore img").get_attribute("alt") == MARKUP
            cell = page.locator(".cell_output td").text_content()
            assert re.sub("[“”]", '"', re.sub("[‘’]", "'", cell)) == MARKUP
            assert page.errors == []

    def test_two_sliders_select_their_own_frame(self, book, offline):
        with offline(book.site, "book/04-jets") as page:
            first, second = page.get_by_role("slider").all()
            for name, position, expected in [("0", "2", "a 3"), ("1", "0", f"{MARKUP} 1")]:
                first.fill(name)
                second.fill(position)
                assert page.locator(".explore-readout").text_content() == expected

    def test_panels_stand_side_by_side_and_stack_on_a_phone(self, book, offline):
        with offline(book.site, "book/03-collisions") as page:
            first, second = page.locator("figure img").all()
            assert first.bounding_box()["y"] == second.bounding_box()["y"]
            page.set_viewport_size({"width": 375, "height": 800})
            assert first.bounding_box()["y"] < second.bounding_box()["y"]
            assert first.bounding_box()["width"] > 300

    def test_a_long_formula_runs_on_with_the_text_and_breaks_outside_brackets(self, book, offline):
        with offline(book.site, "book/index") as page:
            page.set_viewport_size({"width": 375, "height": 800})
            lines, first, last = page.locator("article p:has(.math)").evaluate(LINES)
        lines = ["".join(chr(int(code, 16)) for code in line) for line in lines]
        assert len(lines) > 1
        assert all(line[-1] in "=+≤" and line.count("(") == line.count(")") for line in lines[:-1])
        assert max(abs(first), abs(last)) < 8

    def test_launch_buttons_open_chapters_and_student_notebooks(self, book):
        binder = "https://mybinder.org/v2/gh/owner/course/main?urlpath=lab/tree/"
        assert f'{binder}book/03-collisions.md"' in book.html("03-collisions")
        assert f'{binder}assignments/03-collisions.ipynb"' in book.html("exercises/03-collisions")
        assert "mybinder" not in book.html("index")

    def test_a_link_to_a_student_notebook_leads_to_the_page_of_its_set(self, book):
        article = book.html("03-collisions").split("<article")[1].split("</article")[0]
        assert 'href="exercises/03-collisions.html"' in article

    def test_the_download_has_the_captions(self, book):
        notebook = (book.site / "_notebooks/book/03-collisions.ipynb").read_text("utf-8")
        assert "**Figure.** The state converges" in notebook

    def test_the_joined_book_has_every_page_and_no_dead_link(self, book):
        html = pdf.single_page(book.site)
        assert html.count("<article") == 5
        targets = set(re.findall(r'href="#([^"]+)"', html))
        assert len(targets) > 5
        assert targets <= set(re.findall(r'id="([^"]+)"', html))

    def test_the_pdf_has_proofs_and_stills(self, book, offline):
        offline(book.site, "book/index").close()  # skips where the PDF cannot be made
        result = book.run("-m", "coursetools.pdf")
        assert result.returncode == 0, result.stdout
        file = book.root / "_build" / "coercivity-gap.pdf"
        assert file.read_bytes().count(b"/Subtype /Image") >= 4
        if shutil.which("pdftotext"):
            text = subprocess.check_output(["pdftotext", "-layout", file, "-"], encoding="utf-8")
            assert "formula gives" in text
            assert re.search(r"spacing h =\s+2.05", text)

    def test_a_preview_builds_one_page_from_the_same_outputs(self, book, chromium):
        result = book.run("-m", "coursetools.preview", "book/03-collisions.md", "--shots", "phone")
        assert result.returncode == 0, result.stdout
        assert (book.root / "_build/preview/03-collisions/shots/phone-1.png").exists()

    def test_a_build_without_solutions_leaves_no_trace_of_them(self, book):
        assert SOLUTION in book.html("exercises/03-collisions")
        assert "One point for" in book.html("04-jets")
        pictures = len(list(book.site.glob("_images/*")))

        result = book.build(SOLUTIONS="0")
        assert result.returncode == 0, result.stdout
        assert len(list(book.site.glob("_images/*"))) == pictures - 1
        everything = b"".join(file.read_bytes() for file in book.site.rglob("*") if file.is_file())
        for secret in (SOLUTION, "One point for", "right for large h too", 'truncat":'):
            assert secret.encode() not in everything
        assert "mybinder" not in book.html("03-collisions")


@pytest.mark.parametrize(
    ("setting", "environment", "source"),
    [
        ("https://github.com/owner/course.git", {}, "gh/owner/course/HEAD"),
        ("https://github.com/mine/course/", ACTIONS, "gh/mine/course/HEAD"),
        ("https://example.org/a/b", {}, "git/https%3A%2F%2Fexample.org%2Fa%2Fb/HEAD"),
        ("", ACTIONS | {"GITHUB_REF_NAME": "term/1"}, "gh/owner/course/term%2F1"),
    ],
)
def test_the_address_comes_from_the_setting_or_the_host(setting, environment, source):
    link = find_repository(setting, environment).binder_link("book/a.md")
    assert link == f"https://mybinder.org/v2/{source}?urlpath=lab/tree/book/a.md"


def test_no_address_is_invented():
    assert find_repository("", {}) is None
    assert find_repository("", ACTIONS | {"REPOSITORY_IS_PRIVATE": "true"}) is None


@pytest.mark.parametrize("setting", ["owner/course", "git@example.org:a/b", 'https://x.org/a/"b'])
def test_a_malformed_address_is_refused(setting):
    with pytest.raises(ConfigError, match="course_repository"):
        find_repository(setting, {})


def test_a_mistyped_setting_does_not_publish_solutions(monkeypatch):
    monkeypatch.setenv("SOLUTIONS", "no")
    with pytest.raises(ConfigError, match="SOLUTIONS"):
        with_solutions()


@pytest.mark.parametrize("chapter", sorted(ROOT.glob("book/[0-9][0-9]-*.md")), ids=lambda p: p.stem)
def test_no_link_of_a_chapter_opens_solutions_in_jupyterlab(chapter):
    text = chapter.read_text("utf-8")
    assert f"](../assignments/{chapter.stem}.ipynb)" in text
    assert "](exercises/" not in text
