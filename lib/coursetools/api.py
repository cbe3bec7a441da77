"""The Sphinx extension that writes the API reference from the library itself.

Docstrings here are formulas in plain text, which reStructuredText would misread, so they are
set as text, `code` and examples, and signatures are shown as the source has them.
"""

import ast
import functools
import importlib
import inspect
import pkgutil
import re
import textwrap
import typing
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from sphinx.application import Sphinx

MARKER = "% api-reference"
PACKAGE = "coercivity"
# The package and `plots` export what users need of these modules.
INTERNAL = {"core", "figures", "flipbook", "scene", "sliders", "style", "text", "widget"}
# The library's own modules share these, so they have no underscore, but a user needs none.
HELPERS = {
    "Atom",
    "Singular",
    "branch_features",
    "check_spacing",
    "trunk_features",
    "warn_unless_converged",
}
LINE_LENGTH = 84


def public_modules(package: str) -> list[ModuleType]:
    """The package, its topics, and the figures of each topic. What lies deeper is internal."""
    plots = f"{package}.plots"
    topics = [name for name in _submodules(package) if name != plots]
    names = [package, *topics, plots, *_submodules(plots)]
    return [importlib.import_module(name) for name in names]


def _submodules(package: str) -> list[str]:
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return [f"{package}.{m.name}" for m in found if m.name not in INTERNAL and m.name[0] != "_"]


@functools.cache
def reference(package: str = PACKAGE) -> str:
    """MyST source that lists every public function and class once, under its shortest name."""
    parts: list[str] = []
    modules = {module: dict(_members(module)) for module in public_modules(package)}
    exported = {id(item) for members in modules.values() for item in members.values()}
    listed: set[int] = set()
    for module, own in modules.items():
        # A result has fields to look up, even if its class is not exported.
        results = (r for item in own.values() for r in _results(item) if id(r) not in exported)
        everything = own | {result.__name__: result for result in results}
        members = [(name, item) for name, item in everything.items() if id(item) not in listed]
        listed.update(id(item) for _, item in members)
        if members:
            parts += [f"## `{module.__name__}`", *_paragraphs(module.__doc__)]
        for name, item in members:
            parts += [f"### `{name}`", *_entry(name, item)]
    return "\n\n".join(parts)


def _members(module: ModuleType) -> Iterator[tuple[str, Any]]:
    exported = getattr(module, "__all__", None)
    for name in list(vars(module)) if exported is None else exported:
        item = getattr(module, name)
        definition = inspect.unwrap(item) if callable(item) else None
        if name.startswith("_") or not (inspect.isfunction(definition) or inspect.isclass(item)):
            continue
        is_own = exported is not None or definition.__module__ == module.__name__
        if is_own and name not in HELPERS:
            yield name, item


def _results(item: Any) -> Iterator[type]:
    """The library's classes that a function returns, alone or in a container."""
    returned = getattr(item, "__annotations__", {}).get("return")
    for part in (returned, *typing.get_args(returned)):
        if inspect.isclass(part) and part.__module__.startswith(f"{PACKAGE}."):
            yield part


def _entry(name: str, item: Any) -> Iterator[str]:
    match _definition(item):
        case ast.ClassDef() as node:
            yield from _class_entry(item, node)
        case ast.FunctionDef() as node:
            yield _fence(_signature(name, node))
            yield from _paragraphs(item.__doc__)
        case _:
            yield from _paragraphs(item.__doc__)


def _definition(item: Any) -> ast.stmt | None:
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(item))).body[0]
    except (OSError, TypeError, SyntaxError):  # made at run time, so there is no source to show
        return None


def _class_entry(item: type, node: ast.ClassDef) -> Iterator[str]:
    methods = {part.name: part for part in node.body if isinstance(part, ast.FunctionDef)}
    constructor = [_signature(node.name, methods["__init__"])] if "__init__" in methods else []
    yield _fence("\n\n".join([_class_header(item, node), *constructor]))
    yield from _paragraphs(ast.get_docstring(node))
    for name, method in methods.items():
        if name in HELPERS or re.match("_(?!_call__)|tree_(un)?flatten", name):
            continue
        # An override without a docstring is described by its base class, or is internal.
        if (docstring := ast.get_docstring(method)) or not hasattr(item.__base__, name):
            yield from (_fence(_signature(f"{node.name}.{name}", method)), *_paragraphs(docstring))


def _class_header(item: type, node: ast.ClassDef) -> str:
    """The class with its fields, as a subclass of the nearest base that a user can look up."""
    bases = ", ".join(map(ast.unparse, node.bases))
    if bases in HELPERS:
        bases = next(base.__name__ for base in item.__mro__[1:] if base.__name__ not in HELPERS)
    lines = [f"class {node.name}({bases}):".replace("()", "")]
    for field in (ast.unparse(part) for part in node.body if isinstance(part, ast.AnnAssign)):
        if not field.startswith("_"):
            lines.append("    " + re.sub(r"field\((?:default=(.*), )?repr=False\)", r"\1", field))
    return "\n".join(line.removesuffix(" = ") for line in lines).removesuffix(":")


def _signature(name: str, node: ast.FunctionDef) -> str:
    result = ast.unparse(node.returns).strip("'") if node.returns else "None"
    if any("property" in ast.unparse(decorator) for decorator in node.decorator_list):
        return f"{name}: {result}"
    arguments = re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(node.args)).replace("=", " = ")
    ending = ")" if result == "None" else f") -> {result}"
    if len(name + arguments + ending) < LINE_LENGTH:
        return f"{name}({arguments}{ending}"
    lines = "".join(f"    {argument},\n" for argument in _split_arguments(arguments))
    return f"{name}(\n{lines}{ending}"


def _split_arguments(arguments: str) -> Iterator[str]:
    pending = ""
    for piece in arguments.split(", "):
        pending += piece
        if sum(map(pending.count, "([{")) == sum(map(pending.count, ")]}")):
            yield pending
            pending = ""
        else:
            pending += ", "


def _paragraphs(docstring: str | None) -> Iterator[str]:
    for block in filter(None, re.split(r"\n\s*\n", inspect.cleandoc(docstring or ""))):
        if block.lstrip().startswith(">>>"):
            yield _fence(textwrap.dedent(block), "pycon")
        elif re.match(r"(Args|Attributes):\n    \w.*?: ", block):
            entries = (entry.partition(": ") for entry in re.split(r"\n    (?! )", block)[1:])
            yield "\n".join(f"- `{name}`: {_prose(meaning)}" for name, _, meaning in entries)
        elif re.search(r"^(\s|[-*] )", block, re.MULTILINE):
            yield _fence(textwrap.dedent(block), "text")
        else:
            yield _prose(block)


def _prose(text: str) -> str:
    """One line of Markdown in which only `code` is markup.

    Sphinx curls quotation marks, so a "string" becomes code, and the mark in G' a prime.
    """
    parts = re.split(r'(``.+?``|`[^`]+`|"[^"]+")', " ".join(text.split()))
    parts[1::2] = [f"`{part}`" if part[0] == '"' else part for part in parts[1::2]]
    parts[::2] = [re.sub(r"(?<!s)'(?!s)", "′", part) for part in parts[::2]]
    parts[::2] = [re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", part) for part in parts[::2]]
    return "".join(parts)


def _fence(code: str, language: str = "python") -> str:
    return f"````{language}\n{code}\n````"


def _fill_in(app: Sphinx, docname: str, source: list[str]) -> None:
    if MARKER in source[0]:
        source[0] = source[0].replace(MARKER, reference())


def setup(app: Sphinx) -> dict[str, Any]:
    """Register the extension."""
    app.connect("source-read", _fill_in)
    return {"parallel_read_safe": True}
