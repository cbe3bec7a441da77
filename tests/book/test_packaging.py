"""The library stands without the book, and the project's lists agree with its files."""

import ast
import importlib.metadata
import inspect
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from coursetools import api

ROOT = Path(__file__).parents[2]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PROJECT, BUILD_TOOL = SETTINGS["project"], Requirement(SETTINGS["build-system"]["requires"][0])
LIBRARY = ROOT / "lib" / "coercivity"


def names(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def imported_distributions(files):
    modules = set()
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8")))):
        if isinstance(node, ast.Import):
            modules |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            modules.add(node.module.split(".")[0])
    providers = importlib.metadata.packages_distributions()
    outside = modules - sys.stdlib_module_names - {"coercivity"}
    return {canonicalize_name(providers.get(module, [module])[0]) for module in outside}


def test_the_kernels_import_exactly_the_declared_dependencies():
    kernels = [file for file in LIBRARY.rglob("*.py") if "plots" not in file.parts]
    assert imported_distributions(kernels) == names(PROJECT["dependencies"])


def test_figures_need_only_their_extra():
    declared = names(PROJECT["dependencies"] + PROJECT["optional-dependencies"]["plots"])
    assert imported_distributions((LIBRARY / "plots").rglob("*.py")) <= declared


def test_the_pins_satisfy_every_declared_dependency():
    text = (ROOT / "requirements.txt").read_text("utf-8")
    assert "://" not in text
    pins = dict(re.findall(r"(?m)^([\w.-]+)==(\S+)", text))
    installed = PROJECT["optional-dependencies"] | {"peers": []}
    extras = [line for extra in installed.values() for line in extra]
    for requirement in map(Requirement, PROJECT["dependencies"] + extras):
        if requirement.name != PROJECT["name"]:
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_citation_file_has_the_current_version():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))
    assert citation["version"] == PROJECT["version"]


def test_the_api_reference_lists_each_public_definition_once_and_no_internal_one():
    headings = re.findall(r"(?m)^#+ `(.*)`$", api.reference())
    assert headings[0] == "coercivity"
    assert headings.count("Mixture") == 1
    assert "Renormalized" in headings  # a result whose class is not exported
    assert not [name for name in headings if name == "Scene" or ".core" in name]
    for file in [*LIBRARY.glob("[!_]*.py"), *LIBRARY.glob("**/__init__.py")]:
        name = ".".join(file.relative_to(LIBRARY.parent).with_suffix("").parts)
        if ".core" not in name:
            module = importlib.import_module(name.removesuffix(".__init__"))
            defined = re.findall(r"(?m)^(?:def|class) ([^\W_]\w*)", file.read_text("utf-8"))
            public = {
                n for n in getattr(module, "__all__", defined) if callable(getattr(module, n))
            }
            assert public - {"check_spacing"} <= set(headings), file
    assert not re.search(r"check_spacing|\bAtom\b|\.smoothed\(|repr=False", api.reference())


def test_the_api_reference_shows_how_to_call_a_class_before_it_describes_it():
    entry = api.reference().split("### `Mixture`")[1].split("````")[1]
    assert "class Mixture(State):" in entry
    assert "\nMixture(weights" in entry


def test_the_api_reference_keeps_strings_and_primes_from_being_curled():
    entry = api.reference().split("### `collision_error`")[1].split("\n#")[0]
    assert 'σ′‖ in `"L2"`' in entry
    assert "paper\\'s" in api.reference()


def test_the_api_reference_lists_every_argument_of_a_docstring_on_its_own_line():
    entry = api.reference().split("### `train`")[1].split("\n#")[0]
    arguments = inspect.signature(importlib.import_module("coercivity").train).parameters
    assert re.findall(r"(?m)^- `(\w+)`: ", entry) == list(arguments)


@pytest.mark.slow
def test_the_wheel_solves_a_problem_outside_the_checkout(tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    litter = shutil.ignore_patterns("__pycache__", "*.egg-info")
    shutil.copytree(ROOT / "lib", source / "lib", ignore=litter)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    library = {f.relative_to(source / "lib").as_posix() for f in source.glob("lib/**/*.*")}
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", source]
    if importlib.metadata.version("setuptools") in BUILD_TOOL.specifier:
        build.append("--no-build-isolation")  # so that the test needs no network
    subprocess.run(build, cwd=tmp_path, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert library <= set(wheel.namelist())
        wheel.extractall(installed)

    example = re.search(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"))[1]
    script = f"""{example}
import sys
assert cg.__file__.startswith({str(installed)!r}) and fit.converged
assert not {{"matplotlib", "ipywidgets", "sphinx"}} & set(sys.modules)
"""
    environment = os.environ | {"PYTHONPATH": str(installed)}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
