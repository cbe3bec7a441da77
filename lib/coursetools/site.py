"""The Sphinx extension that builds the course. It gathers the others, and keeps reruns honest."""

import shutil
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

EXTENSIONS = ("edition", "api", "outputs", "buttons", "citations", "mathjax")
GENERATED = ("book", "_images", "_notebooks")


def _clean_mark(app: Sphinx) -> Path:
    return Path(app.doctreedir, "last-build-was-clean")


def _start(app: Sphinx) -> None:
    """Remove the last build's pages: they may be stale, or hold solutions that this one omits."""
    for name in GENERATED:
        shutil.rmtree(Path(app.outdir, name), ignore_errors=True)
    Path(app.outdir, "searchindex.js").unlink(missing_ok=True)


def _pages_to_read_again(app: Sphinx, env: BuildEnvironment, *_: set[str]) -> set[str]:
    """Sphinx reports a page's faults only when it reads it, so trust nothing after a fault."""
    was_clean = _clean_mark(app).exists()
    _clean_mark(app).unlink(missing_ok=True)
    return set() if was_clean else env.found_docs


def _pages_to_write(app: Sphinx, env: BuildEnvironment) -> set[str]:
    """All of them, since an edit to one page can break a reference on another."""
    return env.found_docs


def _finish(app: Sphinx, exception: Exception | None) -> None:
    if exception is None and app._warncount == 0:
        _clean_mark(app).touch()


def _drop_thebe(app: Sphinx, pagename: str, template: str, context: dict, doctree: Any) -> None:
    """Jupyter Book adds Thebe's script twice, which is a script error, and we do not use it."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body')}".lower()
    ]


def setup(app: Sphinx) -> dict[str, Any]:
    """Register the extension."""
    for name in EXTENSIONS:
        app.setup_extension(f"coursetools.{name}")
    app.connect("builder-inited", _start)
    app.connect("env-get-outdated", _pages_to_read_again)
    app.connect("env-updated", _pages_to_write)
    app.connect("html-page-context", _drop_thebe, priority=900)
    app.connect("build-finished", _finish, priority=900)
    return {"parallel_read_safe": True}
