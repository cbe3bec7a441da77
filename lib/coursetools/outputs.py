"""The Sphinx extension that executes pages side by side and hands their outputs to MyST-NB."""

import copy
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import nbformat
from myst_nb.core.read import read_myst_markdown_notebook
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from coursetools import review
from coursetools.costs import cost
from coursetools.execution import Page, code_cells, record_of

logger = logging.getLogger(__name__)

MAX_KERNELS = 6

# MyST-NB calls a reader with the text alone, so the reader finds its page through this.
_application: list[Sphinx] = []
_pages: dict[str, Page] = {}


def notebook_of(docname: str) -> NotebookNode:
    """A copy of a page's cells, without outputs."""
    return copy.deepcopy(_pages[docname].notebook)


def _parse(app: Sphinx, docname: str, text: str | None = None) -> Page:
    """The page `docname` as the site shows it, after other extensions have changed its source."""
    path = Path(app.env.doc2path(docname))
    if text is None:
        source = [path.read_text("utf-8")]
        app.emit("source-read", docname, source)
        text = source[0]
    notebook = read_myst_markdown_notebook(text, add_source_map=True, path=path)
    return Page(notebook, path.parent, record_of(Path(app.srcdir), docname))


def executed(page: Page) -> NotebookNode:
    """The page's notebook, with the kept outputs in its cells."""
    cells = code_cells(page.notebook)
    for cell, outputs in zip(cells, page.kept()["outputs"] if cells else [], strict=True):
        cell.outputs = nbformat.from_dict(outputs)
    return page.notebook


def read(text: str) -> NotebookNode:
    """Read a Markdown page as a notebook with outputs. MyST-NB calls this."""
    app = _application[0]
    notebook = executed(_parse(app, app.env.docname, text))
    lines = dict(zip(map(id, notebook.cells), notebook.metadata.source_map, strict=True))
    for cell, fault in review.faults(notebook):
        logger.warning(fault, location=(app.env.docname, lines[id(cell)] + 1))
    for cell in code_cells(notebook):
        _mark_panels(cell)
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    return notebook


def _mark_panels(cell: NotebookNode) -> None:
    """Tell the site's script where it may cut a figure."""
    for output in cell.outputs:
        if count := output.get("metadata", {}).get("panels"):
            options = cell.metadata.get("mystnb", {})
            image = {**options.get("image", {}), "classes": f"panels-{count}"}
            cell.metadata.mystnb = {**options, "image": image}


def _run_stale_pages(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    _pages.clear()

    def run(name: str) -> str:
        try:
            _pages[name].run(Path(app.srcdir))
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            return f"{name}: " + re.sub(r"\x1b\[[\d;]*m", "", str(error))
        logger.info("ran %s: %s", name, cost(_pages[name].record))
        return ""

    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_KERNELS)) as pool:
        runs = []
        for name in sorted(env.found_docs):  # a stale page runs while the later ones are parsed
            _pages[name] = page = _parse(app, name)
            if code_cells(page.notebook) and not page.is_current():
                runs.append(pool.submit(run, name))
    if failures := [failure for done in runs if (failure := done.result())]:
        # Jupyter Book would bury an exception under two tracebacks of its own.
        raise SystemExit("\n\n".join(failures))

    _add_changed_pages(env, docnames)


def _add_changed_pages(env: BuildEnvironment, docnames: list[str]) -> None:
    """Have Sphinx read the pages whose generated text or outputs are not those it last read."""
    seen = vars(env).setdefault("course_pages", {})
    for name, page in _pages.items():
        written = page.record.stat().st_mtime_ns if page.record.exists() else 0
        state = ([cell.source for cell in page.notebook.cells], written)
        if seen.get(name) != state and name not in docnames:
            docnames.append(name)
        seen[name] = state


def setup(app: Sphinx) -> dict[str, Any]:
    """Register the extension."""
    _application[:] = [app]
    app.connect("env-before-read-docs", _run_stale_pages)
    return {"parallel_read_safe": False, "parallel_write_safe": True}
