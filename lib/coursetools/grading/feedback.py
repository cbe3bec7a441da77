"""A student's feedback page. nbgrader's own shows the hidden checks and runs submitted HTML."""

import functools
from importlib.resources import files
from typing import Any
from urllib.parse import unquote

from jinja2 import Environment, StrictUndefined, Template
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

from coursetools.grading.mathml import typeset
from coursetools.grading.results import Result
from coursetools.problemsets import ProblemSet
from coursetools.problemsets.cells import BEGIN_HIDDEN
from coursetools.problemsets.notebooks import place_of


def page(result: Result, problem_set: ProblemSet, executed: NotebookNode) -> str:
    """One HTML file with the scores, the comments and the notebook as it ran."""
    cells: dict[str, list[NotebookNode]] = {}
    for cell in executed.cells:
        if cell.id.startswith("added-") or not cell.id.endswith(("title", "heading", "hints")):
            cells.setdefault(place_of(cell.id), []).append(cell)
    return _template().render(result=result, title=problem_set.title, cells=cells)


@functools.cache
def _template() -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["prose"] = _prose
    environment.filters["with_math"] = with_math
    environment.filters["visible_part"] = lambda source: source.partition(BEGIN_HIDDEN)[0].rstrip()
    return environment.from_string(files(__package__).joinpath("feedback.html").read_text("utf-8"))


def with_math(comment: str) -> Markup:
    """Plain text in which only the mathematics between dollar signs is markup."""
    return Markup(_parser("zero").renderInline(comment))


@functools.cache
def _parser(preset: str) -> MarkdownIt:
    return MarkdownIt(preset).use(
        dollarmath_plugin, double_inline=True, allow_labels=False, renderer=_math
    )


def _prose(cell: NotebookNode) -> Markup:
    """Markdown with its mathematics and pasted pictures, in which HTML stays text."""
    parser = _parser("js-default")
    tokens = parser.parse(cell.source)
    for token in (child for block in tokens for child in block.children or []):
        if token.type == "image":
            name = unquote(str(token.attrs["src"])).removeprefix("attachment:")
            pictures = cell.get("attachments", {}).get(name, {}).items()
            token.attrs["src"] = next((f"data:{kind};base64,{data}" for kind, data in pictures), "")
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def _math(tex: str, options: dict[str, Any]) -> str:
    return typeset(tex, display=options["display_mode"])
