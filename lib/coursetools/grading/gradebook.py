"""The nbgrader course that holds the scores and the executed notebooks."""

import hashlib
import json
import os
import re
import sysconfig
import unicodedata
import warnings
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from unittest.mock import patch

import nbformat
from nbformat import NotebookNode
from nbgrader.api import Gradebook
from nbgrader.preprocessors import ComputeChecksums, SaveAutoGrades, SaveCells

from coursetools.grading import GradingError
from coursetools.problemsets.notebooks import place_of


@dataclass
class Record:
    """What is known of one student's work on one set, from one run to the next."""

    student: str
    set_name: str
    file: str
    notes: list[str]  # on the file, as last found
    digest: str = ""  # of the notebook that was run; "" if none was
    run_notes: list[str] = field(default_factory=list)
    answers: str = ""  # a digest of the student's own cells
    is_resubmitted: bool = False


@dataclass(frozen=True)
class Grade:
    automatic: float | None  # None: a person must read the answer
    manual: float | None
    comment: str


def student_id(student: str) -> str:
    """A name that is safe in any file system, and differs for any two students."""
    letters = unicodedata.normalize("NFKD", student).encode("ascii", "ignore").decode()
    stem = "-".join(re.findall(r"[a-z0-9]+", letters.lower()))[:40].strip("-") or "student"
    return f"{stem}-{hashlib.sha256(student.encode()).hexdigest()[:8]}"


class Course:
    """An nbgrader course folder with one assignment, of one notebook, for each set."""

    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self.root = root
        self.db_url = f"sqlite:///{root.resolve() / 'gradebook.db'}"
        # To create a database nbgrader runs `alembic`, which needs an activated environment.
        path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
        with patch.dict(os.environ, PATH=path):
            Gradebook(self.db_url).close()

    def registered(self, set_name: str) -> list[NotebookNode]:
        """The cells last registered for this set, if any."""
        path = self._source_path(set_name)
        return nbformat.read(path, as_version=4).cells if path.exists() else []

    def exercises(self, set_name: str) -> set[str]:
        """The numbers of the exercises registered for this set."""
        return {place_of(cell.id).removeprefix("Exercise ") for cell in self.registered(set_name)}

    def register(self, set_name: str, blank: NotebookNode) -> None:
        """Enter a set's cells and points."""
        with Gradebook(self.db_url) as book:
            book.update_or_create_assignment(set_name)
        resources = self._resources(set_name)
        ComputeChecksums().preprocess(blank, resources)
        try:
            SaveCells().preprocess(blank, resources)
        except RuntimeError:
            raise GradingError(
                f"{set_name} has gained or lost cells since it was first graded here. "
                "Go back to the version that was handed out, or grade into another --out."
            ) from None
        _write(blank, self._source_path(set_name))

    def score(self, record: Record, executed: NotebookNode) -> None:
        """Enter the automatic scores of an executed notebook. Manual scores stay."""
        graded = {cell.id: cell.metadata.nbgrader for cell in self.registered(record.set_name)}
        for cell in executed.cells:
            if cell.id in graded:
                cell.metadata.nbgrader = graded[cell.id]  # its checksum tells a blank answer
        identity = student_id(record.student)
        with Gradebook(self.db_url) as book, warnings.catch_warnings():
            # nbgrader fills a new submission first, and adds it to the session after.
            warnings.filterwarnings("ignore", "Object of type <.*> not in session")
            book.update_or_create_student(identity, last_name=record.student)
            book.update_or_create_submission(record.set_name, identity)
        SaveAutoGrades().preprocess(executed, self._resources(record.set_name, identity))
        _write(executed, self._executed_path(record))

    def grades(self, record: Record) -> dict[str, Grade]:
        """By the id of the cell that carries the points."""
        if not record.digest:
            return {}
        with Gradebook(self.db_url) as book:
            name = record.set_name
            notebook = book.find_submission_notebook(name, name, student_id(record.student))
            comments = {comment.name: comment.manual_comment for comment in notebook.comments}
            return {
                grade.name: Grade(
                    grade.auto_score, grade.manual_score, comments.get(grade.name) or ""
                )
                for grade in notebook.grades
            }

    def executed(self, record: Record) -> NotebookNode:
        notebook: NotebookNode = nbformat.read(self._executed_path(record), as_version=4)
        return notebook

    def records(self) -> dict[tuple[str, str], Record]:
        """By student and set."""
        paths = self.root.glob("records/*.json")
        records = [Record(**json.loads(path.read_bytes())) for path in paths]
        return {(record.student, record.set_name): record for record in records}

    def save(self, record: Record) -> None:
        path = self.root / "records" / f"{student_id(record.student)}-{record.set_name}.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(asdict(record), indent=1))

    def _resources(self, set_name: str, student: str = "") -> dict[str, Any]:
        names = {"assignment": set_name, "notebook": set_name, "student": student}
        return {"nbgrader": {**names, "db_url": self.db_url}}

    def _source_path(self, set_name: str) -> Path:
        return self.root / "source" / set_name / f"{set_name}.ipynb"

    def _executed_path(self, record: Record) -> Path:
        folder = self.root / "autograded" / student_id(record.student) / record.set_name
        return folder / f"{record.set_name}.ipynb"


def _write(notebook: NotebookNode, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
