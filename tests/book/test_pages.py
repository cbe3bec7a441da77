"""Every page of the built site, in Chromium, with the network blocked."""

import json
import re
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import nbformat
import pytest

from coursetools import browser
from coursetools.execution import record_of

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    page.relative_to(ROOT).with_suffix("").as_posix()
    for page in ROOT.glob("book/**/*.md")
    if ".ipynb_checkpoints" not in page.parts
)
CHAPTERS = [name for name in PAGES if re.fullmatch(r"book/\d\d-.*", name)]

PROSE = """article => {
    const copy = article.cloneNode(true);
    copy.querySelectorAll('pre, code, script, mjx-container, .explore').forEach(e => e.remove());
    return copy.textContent;
}"""
# Elements that stick out of the screen with no scrolling box around them, where they are cut off.
CUT_OFF = """article => [...article.querySelectorAll('p, li, img, table, input, output, mjx-math')]
    .filter(element => {
        if (element.getBoundingClientRect().right <= innerWidth + 1) return false;
        for (let box = element; box !== article; box = box.parentElement)
            if (/auto|scroll/.test(getComputedStyle(box).overflowX)
                && box.getBoundingClientRect().right <= innerWidth + 1) return false;
        return true;
    }).map(element => element.closest('p, li, div').textContent.slice(0, 80))"""
NONE_WRAPS = "all => all.every(symbol => getComputedStyle(symbol).whiteSpace !== 'normal')"
# Formulas in the text that go past its margin, because they have no place to break.
PAST_THE_MARGIN = """all => all.filter(formula => {
    const edge = formula.closest('p, li, dt, td, th, div').getBoundingClientRect().right;
    return [...formula.querySelector('mjx-math').children]
        .some(symbol => symbol.getBoundingClientRect().right > edge + 2);
}).map(formula => formula.textContent)"""
NO_HEADROOM = """all => all.filter(formula => {
  const box = formula.closest('div.math > mjx-container, span.math:not(.runs-on)');
  if (!box || !formula.offsetHeight || getComputedStyle(box).overflowY === 'visible') return false;
  return formula.getBoundingClientRect().top < box.getBoundingClientRect().top + 1;
}).map(formula => formula.parentElement.textContent)"""
NO_SILENTLY_CLIPPED_FORMULA = """[...document.querySelectorAll('div.math:not(.scrolls) mjx-math')]
    .every(formula => formula.offsetWidth <= formula.parentElement.clientWidth + 1)"""


def local_file(url):
    return Path(url2pathname(urlsplit(url).path))


@pytest.fixture(scope="module", params=PAGES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def page(offline, site, name):
    with offline(site, name) as opened:
        yield opened


def test_needs_no_network_and_logs_no_error(page):
    assert page.refused == []
    assert page.errors == []


def test_mathematics_is_typeset(page):
    assert page.locator("article .math:not(:has(mjx-container))").all_text_contents() == []
    assert page.locator(browser.LATEX_ERRORS).all_text_contents() == []
    assert page.locator("span.math [tabindex='0']").count() == 0  # Tab goes to links and sliders
    prose = page.locator("article.bd-article").evaluate(PROSE)
    assert re.findall(r".{0,30}(?:\$|\\[a-zA-Z]{2,}|:::).{0,30}", prose) == []


def test_pictures_load_and_have_alt_text(page):
    faulty = page.locator("article img").evaluate_all(
        """images => images.filter(image => !image.naturalWidth
            || !image.ariaHidden && image.alt.trim().split(' ').length < 4
        ).map(image => image.alt)"""
    )
    assert faulty == []


def test_every_slider_changes_its_picture_from_the_keyboard(page):
    for widget in page.locator(".explore").all():
        picture = widget.locator("img").first
        for slider in widget.get_by_role("slider").all():
            start, frames, values = slider.input_value(), set(), set()
            for key in ("Home", "ArrowRight", "End"):
                slider.press(key)
                frames.add(picture.evaluate("async i => { await i.decode(); return i.src }"))
                values.add(slider.get_attribute("aria-valuetext"))
            assert len(values) > 1
            assert len(frames) > 1, f"{slider.get_attribute('aria-label')} changes nothing"
            slider.fill(start)


def test_weighs_under_two_megabytes(page):
    """The page and its pictures. The theme and MathJax are shared by all pages."""
    own = {
        local_file(url) for url in page.loaded if url.startswith("file") and "_static" not in url
    }
    assert 0 < sum(file.stat().st_size for file in own) < 2e6


def test_fits_a_phone(page):
    page.add_style_tag(content="* { transition: none !important }")
    page.set_viewport_size({"width": 375, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator("article.bd-article").evaluate(CUT_OFF) == []
    # A symbol that may wrap loses its end without changing its box: G″ would read as G′.
    assert page.locator("article span.math mjx-c").evaluate_all(NONE_WRAPS)
    assert page.locator("article span.math").evaluate_all(PAST_THE_MARGIN) == []
    # Ink stands a little above its box: cut there, ∏ loses its bar.
    assert page.locator("article mjx-math").evaluate_all(NO_HEADROOM) == []
    page.wait_for_function(NO_SILENTLY_CLIPPED_FORMULA, timeout=60_000)


def test_downloads_as_a_notebook(page):
    link = page.locator("a.btn-notebook-button").evaluate("link => link.href")
    notebook = nbformat.read(local_file(link), as_version=4)
    nbformat.validate(notebook)
    assert notebook.cells
    assert "BEGIN SOLUTION" not in json.dumps(notebook)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_has_its_number_its_parts_and_two_widgets(site, chapter):
    html = (site / f"{chapter}.html").read_text("utf-8")
    number = int(Path(chapter).name[:2])
    assert f'<h1><span class="section-number">{number}. </span>' in html
    assert html.count('<div class="explore ') >= 2
    assert 'class="opening admonition"' in html
    assert 'class="recap admonition"' in html
    assert (
        f'href="exercises/{Path(chapter).name}.html'
        in html.split("<article")[1].split("</article")[0]
    )


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_runs_in_a_gigabyte(site, chapter):
    megabytes = json.loads(record_of(ROOT, chapter).read_text("utf-8"))["megabytes"]
    if megabytes != megabytes:
        pytest.skip("Peak memory is measured on Linux only.")
    assert megabytes < 1000


def test_a_phone_reaches_a_chapter_through_the_menu(offline, site):
    with offline(site, "book/index") as front:
        front.set_viewport_size({"width": 375, "height": 800})
        front.locator("button.primary-toggle:visible").click()
        front.get_by_role("link", name="3. Collisions").click(timeout=20_000)
        front.wait_for_url("**/03-collisions.html")


def test_the_search_finds_a_chapter(offline, site):
    with offline(site, "search") as search:
        search.goto(f"{search.url}?q=Galerkin")
        search.locator("#search-results a[href*='02-gaussian-model']").first.wait_for()
        search.get_by_text("Search finished").wait_for()
        assert search.errors == []


def test_a_search_result_quotes_the_text_and_not_the_list_of_contents(offline, site):
    html = (site / "book/03-collisions.html").read_text("utf-8")
    with offline(site, "search") as search:
        assert search.evaluate("html => Search.htmlToText(html)", html).count("Recap") == 1


def test_the_list_of_contents_closes_when_a_phone_chooses_a_section(offline, site):
    with offline(site, "book/03-collisions") as chapter:
        chapter.set_viewport_size({"width": 375, "height": 800})
        chapter.locator("button.secondary-toggle:visible").click()
        chapter.locator("dialog[open] a", has_text="Recap").click()
        assert chapter.url.endswith("#recap")
        assert chapter.locator("dialog[open]").count() == 0


def test_table_1_has_the_papers_digits(offline, site):
    paper = [
        ["0.50000", "1.414214", "1.45609e-02", "1.06010e-04"],
        ["0.25000", "2.828427", "3.71097e-03", "6.88567e-06"],
        ["0.12500", "5.656854", "9.32243e-04", "4.34539e-07"],
        ["0.06250", "11.313708", "2.33343e-04", "2.72246e-08"],
        ["0.03125", "22.627417", "5.83535e-05", "1.70257e-09"],
    ]
    with offline(site, "book/03-collisions") as chapter:
        tables = chapter.locator(".cell_output tbody").evaluate_all(
            "all => all.map(t => [...t.rows].map(r => [...r.cells].map(c => c.innerText.trim())))"
        )
    assert paper in [[row[:4] for row in table] for table in tables]
