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
        if exported is not None or definition.__module__ == module.__name__:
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
            yield from _class_entry(node)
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


def _class_entry(node: ast.ClassDef) -> Iterator[str]:
    bases = f"({', '.join(map(ast.unparse, node.bases))})" if node.bases else ""
    fields = [ast.unparse(part) for part in node.body if isinstance(part, ast.AnnAssign)]
    fields = [field.removesuffix(" = field(repr=False)") for field in fields]
    lines = [f"class {node.name}{bases}:", *(f"    {f}" for f in fields if not f.startswith("_"))]
    yield _fence("\n".join(lines).removesuffix(":"))
    yield from _paragraphs(ast.get_docstring(node))
    undocumented = []
    for method in (part for part in node.body if isinstance(part, ast.FunctionDef)):
        if re.match("_(?!_init__|_call__)|tree_(un)?flatten", method.name):
            continue
        signature = _signature(f"{node.name}.{method.name}".removesuffix(".__init__"), method)
        if (docstring := ast.get_docstring(method)) or method.name == "__init__":
            yield from (_fence(signature), *_paragraphs(docstring))
        else:
            undocumented.append(signature)
    if undocumented:
        yield _fence("\n".join(undocumented))


def _signature(name: str, node: ast.FunctionDef) -> str:
    result = ast.unparse(node.returns) if node.returns else "None"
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
    """One line of Markdown in which only `code` is markup."""
    parts = re.split(r"(``.+?``|`[^`]+`)", " ".join(text.split()))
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
