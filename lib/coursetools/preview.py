"""Build one page in a folder of its own, and photograph it in slices.

python -m coursetools.preview book/03-collisions.md --shots desktop phone-dark
"""

import argparse
import io
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import yaml
from jupyter_book.config import get_final_config
from jupyter_book.sphinx import build_sphinx
from PIL import Image
from sphinx.application import Sphinx

from coursetools import browser
from coursetools.costs import cost
from coursetools.edition import with_site_links
from coursetools.execution import record_of

SHOTS = ("desktop", "desktop-dark", "phone", "phone-dark")
SLICE_HEIGHT = 1500
PHONE_COLUMNS = 4
ARTICLE_ONLY = """
.bd-header-article, #pst-back-to-top { display: none !important }
* { transition: none !important }
"""
BIBLIOGRAPHY = "book/appendices/bibliography"


def build(root: Path, source: Path, folder: Path) -> int:
    """Build `source` alone into `folder`, and return Sphinx's exit status."""
    docname = source.relative_to(root).with_suffix("").as_posix()
    text = with_site_links(source.read_text("utf-8"))
    targets = [(source.parent / link).resolve() for link in re.findall(r"\]\(([^)#]+\.md)", text)]
    linked = {t.relative_to(root).with_suffix("").as_posix() for t in targets if t.is_file()}
    stand_ins = sorted(linked - {docname, BIBLIOGRAPHY, "book/index"})
    chapters = [name for name in [docname, *stand_ins] if name != "book/index"]
    chapters += [BIBLIOGRAPHY] * (docname != BIBLIOGRAPHY)
    toc = {
        "format": "jb-book",
        "root": "book/index" if docname == "book/index" else "README",
        "options": {"numbered": Path(docname).parent.name == "book"},
        "chapters": [{"file": name} for name in chapters],
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "toc.yml").write_text(yaml.safe_dump(toc))
    config, _ = get_final_config(
        user_yaml=root / "_config.yml", cli_config={"latex_individualpages": False}
    )
    status = build_sphinx(
        root,
        folder / "html",
        doctreedir=folder / "doctrees",
        path_config=root / "_config.yml",
        noconfig=True,
        confoverrides={
            "external_toc_path": str(folder / "toc.yml"),
            "latex_individualpages": False,
            "extensions": [*config["extensions"], "coursetools.preview"],
            "nitpicky": True,
            "course_preview": docname,
        },
        freshenv=True,
        force_all=True,
        warningiserror=True,
        keep_going=True,
        quiet=True,
    )
    if isinstance(status, Exception):
        print(status, file=sys.stderr)
    return int(bool(status))


def photograph(html: Path, shots: list[str], folder: Path) -> list[Path]:
    """Save the page, folds open, as pictures small enough to read."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    files = []
    with browser.chromium() as chromium:
        page = chromium.new_page()
        page.set_default_timeout(browser.PATIENCE)
        browser.block_network(page)
        page.on("pageerror", lambda error: print("script error:", error))
        browser.visit(page, html.as_uri())
        browser.open_folds(page)
        page.add_style_tag(content=ARTICLE_ONLY)
        for error in page.locator(browser.LATEX_ERRORS).all():
            print("LaTeX error:", error.get_attribute("data-mjx-error") or "an unknown command")
        for shot in shots:
            phone, theme = shot.startswith("phone"), "dark" if "dark" in shot else "light"
            page.set_viewport_size({"width": 375 if phone else 1400, "height": 900})
            page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
            page.wait_for_timeout(500)  # formulas shrink to the new width
            whole = Image.open(io.BytesIO(page.locator("article.bd-article").screenshot()))
            for number, sheet in enumerate(_sheets(whole, PHONE_COLUMNS if phone else 2), 1):
                files.append(folder / f"{shot}-{number}.png")
                sheet.save(files[-1], compress_level=1)
    return files


def _sheets(whole: Image.Image, columns: int) -> list[Image.Image]:
    """Cut a tall picture into slices and set them side by side, like columns of a newspaper."""
    tops = range(0, whole.height, SLICE_HEIGHT)
    step = whole.width + 12
    sheets = []
    for first in range(0, len(tops), columns):
        group = tops[first : first + columns]
        sheets.append(Image.new("RGB", (step * len(group), SLICE_HEIGHT), "gray"))
        for column, top in enumerate(group):
            sheets[-1].paste(whole, (step * column, -top))
    return sheets


def _stand_in(app: Sphinx, docname: str, source: list[str]) -> None:
    """Reduce every other page to its title, so that links to it resolve and nothing runs."""
    if docname not in (app.config.course_preview, BIBLIOGRAPHY):
        source[0] = f"# {Path(docname).name}\n"


def setup(app: Sphinx) -> dict[str, Any]:
    """Register the extension that a preview adds to the book's own."""
    app.add_config_value("course_preview", "", "env")
    # Before other extensions generate text for a page, and after those that replace it whole.
    for priority in (100, 900):
        app.connect("source-read", _stand_in, priority=priority)
    return {"parallel_read_safe": True}


def main() -> int:
    """Run the command line."""
    parser = argparse.ArgumentParser(description="Build one page, and photograph it.")
    parser.add_argument("page", type=Path, help="a Markdown file under book/")
    parser.add_argument("--shots", nargs="+", choices=SHOTS, default=[])
    arguments = parser.parse_args()
    source = arguments.page.resolve()
    root = next((folder for folder in source.parents if (folder / "_config.yml").exists()), None)
    if root is None or not source.is_file():
        parser.error(f"{arguments.page} is not a page of a book")
    page = source.relative_to(root).with_suffix("")
    folder = root / "_build" / "preview" / "-".join(page.parts[1:])
    html = folder / "html" / page.with_suffix(".html")
    html.unlink(missing_ok=True)
    status = build(root, source, folder)
    if html.exists():
        if (record := record_of(root, page.as_posix())).exists():
            print("last run:", cost(record))
        print(f"{html} ({html.stat().st_size / 1e6:.2f} MB)")
        if arguments.shots:
            print(*photograph(html, arguments.shots, folder / "shots"), sep="\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
