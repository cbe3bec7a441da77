"""Notebooks that version 1.0 handed out, and grade books that it stored, still work.

The files in `release-1.0/` were written by that version. Never write them again.
"""

import ast
import csv
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from coursetools import problemsets
from coursetools.grading import batch
from coursetools.grading.__main__ import main

HERE = Path(__file__).parent
RELEASE = HERE / "release-1.0"
LAYOUTS = json.loads((RELEASE / "layouts.json").read_text("utf-8"))


def layout(problem_set):
    """What a grade book and a student's answers rely on: cells, points, functions and names."""
    cells, functions, names = [], [], set()
    for cell in problemsets.student_notebook(problem_set).cells:
        points = cell.metadata.nbgrader.get("points")
        cells.append(f"{cell.id}:{points}" if points else cell.id)
        if cell.cell_type != "code" or points:
            continue
        for node in ast.parse(cell.source).body:
            if isinstance(node, ast.FunctionDef):
                functions.append(f"{node.name}({','.join(a.arg for a in node.args.args)})")
            elif isinstance(node, ast.Import | ast.ImportFrom):
                names |= {alias.asname or alias.name for alias in node.names}
            elif isinstance(node, ast.Assign) and not cell.metadata.nbgrader.solution:
                targets = (part for target in node.targets for part in ast.walk(target))
                names |= {part.id for part in targets if isinstance(part, ast.Name)}
    return {"cells": cells, "functions": functions, "names": sorted(names)}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_set_keeps_its_cells_points_functions_and_names(name):
    now = layout(problemsets.read(HERE.parents[1] / f"book/exercises/{name}.md"))
    then = {part: words.split() for part, words in LAYOUTS[name].items()}
    assert now["cells"] == then["cells"]
    assert set(then["functions"]) <= set(now["functions"])
    assert set(then["names"]) <= set(now["names"])


@pytest.fixture
def stored(tmp_path):
    """Ana's graded notebook, with one mark in marks.csv and a comment in nbgrader."""
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True)
    shutil.copy(HERE / "03-sample.md", tmp_path)
    with closing(sqlite3.connect(tmp_path / "out/nbgrader/gradebook.db")) as database:
        database.executescript((RELEASE / "gradebook.sql").read_text("utf-8"))
    return tmp_path


def grade(root, *options):
    shared = [f"--sets={root}", f"--out={root}/out", "--seed=blue heron"]
    if main(["grade", f"{root}/in", *shared, *options]):
        return None
    with (root / "out/grades.csv").open(encoding="utf-8-sig") as file:
        return {row["student"]: (row["total"], row["notes"]) for row in csv.DictReader(file)}


def revise(root, old, new):
    text = (root / "03-sample.md").read_text("utf-8")
    assert old in text
    (root / "03-sample.md").write_text(text.replace(old, new), "utf-8")


def test_a_stored_grade_book_opens_without_running_anything(stored, monkeypatch):
    monkeypatch.delattr(batch, "execute")
    assert grade(stored) == {"Ana": ("5.5", "")}
    [page] = stored.glob("out/feedback/*/03-sample.html")
    assert "Take cases next time." in page.read_text("utf-8")


@pytest.mark.slow
def test_it_takes_an_old_notebook_after_the_set_is_reworded(stored):
    shutil.copytree(stored / "in/Ana", stored / "in/Bo")
    revise(stored, "Write `square(x)`.", "Write `square(x)`, for arrays too.")
    revise(stored, "The cube of x.", "The cube of each entry of x.")
    assert grade(stored) == {"Ana": ("5.5", ""), "Bo": ("2", "")}


@pytest.mark.slow
def test_a_revised_check_needs_a_regrade_which_keeps_the_marks(stored, capsys):
    revise(stored, "rng.uniform(1, 2, size=3)", "rng.uniform(1, 3, size=4)")
    assert grade(stored) is None
    assert "REGRADE=1" in capsys.readouterr().err
    total, notes = grade(stored, "--regrade")["Ana"]
    assert total == "5.5"
    assert "another version" in notes


@pytest.mark.slow
def test_an_answer_to_a_replaced_exercise_is_pointed_out(stored):
    revise(stored, "## Signs", "## Roots")
    assert "Exercise 3.3 has another title" in grade(stored)["Ana"][1]
