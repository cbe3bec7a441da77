"""The Sphinx extension that gives each page its notebook download and its Binder launch."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.errors import ConfigError

from coursetools import problemsets
from coursetools.edition import ASSIGNMENTS, is_problem_set
from coursetools.execution import code_cells
from coursetools.outputs import notebook_of
from coursetools.problemsets.notebooks import KERNEL
from coursetools.review import caption

BINDER = "https://mybinder.org"


@dataclass(frozen=True)
class Repository:
    """The public address of the course's source."""

    url: str
    ref: str

    def binder_link(self, path: str) -> str:
        """The address that opens the repository's file `path` in JupyterLab on Binder."""
        name = self.url.removeprefix("https://github.com/")
        source = f"gh/{name}" if name != self.url else f"git/{quote(self.url, safe='')}"
        return f"{BINDER}/v2/{source}/{quote(self.ref, safe='')}?urlpath=lab/tree/{quote(path)}"


def find_repository(setting: str, environment: Mapping[str, str]) -> Repository | None:
    """The repository that the setting names, or else a public one that GitHub is building."""
    if setting:
        url = setting.rstrip("/").removesuffix(".git")
        if not re.fullmatch(r"https://[\w.-]+(:\d+)?(/[\w.~-]+){2,}", url):
            raise ConfigError(
                f"course_repository must look like https://HOST/OWNER/NAME, got {setting!r}."
            )
        return Repository(url, "HEAD")
    name = environment.get("GITHUB_REPOSITORY")
    if name and environment.get("REPOSITORY_IS_PRIVATE") != "true":
        server = environment.get("GITHUB_SERVER_URL", "https://github.com")
        return Repository(f"{server}/{name}", environment.get("GITHUB_REF_NAME", "HEAD"))
    return None


def launch_path(docname: str) -> str:
    """The file to open on Binder. A problem set's own source would show its solutions."""
    if is_problem_set(docname):
        return f"{ASSIGNMENTS}/{Path(docname).name}.ipynb"
    return f"{docname}.md"


def download(app: Sphinx, docname: str) -> NotebookNode:
    """The page as a notebook to work in: no outputs, captions as text, and no solutions."""
    if is_problem_set(docname):
        return problemsets.student_notebook(problemsets.read(Path(app.env.doc2path(docname))))
    cells = []
    for cell in notebook_of(docname).cells:
        cells.append(cell)
        if words := caption(cell):
            cells.append(nbformat.v4.new_markdown_cell(f"**Figure.** {words}"))
        if {"remove-cell", "remove-input", "hide-input"}.intersection(
            cell.metadata.get("tags", [])
        ):
            cell.metadata.jupyter = {"source_hidden": True}
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    notebook: NotebookNode = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    return notebook


def _add_buttons(app: Sphinx, docname: str, template: str, context: dict, doctree: Any) -> None:
    if docname not in app.env.found_docs:
        return
    notebook, file = download(app, docname), f"_notebooks/{docname}.ipynb"
    Path(app.outdir, file).parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, Path(app.outdir, file))

    links = [("notebook", "fas fa-download", "Download as a notebook", context["pathto"](file, 1))]
    if repository := find_repository(app.config.course_repository, os.environ):
        links.insert(0, ("repository", "fas fa-code-branch", "Source repository", repository.url))
        if code_cells(notebook):
            launch = repository.binder_link(launch_path(docname))
            links.insert(0, ("launch", "fas fa-rocket", "Run on Binder", launch))
    context["header_buttons"][:0] = [
        {"type": "link", "label": f"{name}-button", "icon": icon, "tooltip": tooltip, "url": url}
        for name, icon, tooltip, url in links
    ]


def setup(app: Sphinx) -> dict[str, Any]:
    """Register the extension."""
    app.add_config_value("course_repository", "", "html")
    app.connect("html-page-context", _add_buttons, priority=800)
    return {"parallel_read_safe": True}
