"""Put a student's work into a fresh copy of the set, so that no edit to a check survives."""

import re
from collections import defaultdict

from nbformat import NotebookNode, from_dict, v4

from coursetools.grading.submissions import Cell
from coursetools.problemsets import ProblemSet, instructor_notebook, student_notebook
from coursetools.problemsets.notebooks import WRITTEN_STUB, cell_id, place_of

_DRAW = re.compile(r"default_rng\(\d+\)")


def blank(problem_set: ProblemSet, seed: str) -> NotebookNode:
    """The student notebook with the hidden checks put back."""
    notebook = instructor_notebook(problem_set, seed)
    for cell, handed_out in zip(
        notebook.cells, student_notebook(problem_set, seed).cells, strict=True
    ):
        if cell.metadata.nbgrader.solution:
            cell.source = handed_out.source
    return notebook


def restore(
    submitted: list[Cell], problem_set: ProblemSet, seed: str
) -> tuple[NotebookNode, list[str]]:
    """The notebook to run, and notes on what had been changed.

    Answer cells and added cells come from the student, and all the rest from the set.
    """
    handout = {cell.id: cell for cell in student_notebook(problem_set, seed).cells}
    own, added, notes = _sort_cells(submitted, handout)
    notebook = blank(problem_set, seed)
    cells, attempted = [], set()
    for cell in notebook.cells:
        theirs = own.get(cell.id)
        notes += _changes(theirs, handout[cell.id])
        is_answer = cell.metadata.nbgrader.solution
        if theirs and is_answer and theirs.source.split() not in ([], cell.source.split()):
            cell.source = theirs.source
            if cell.cell_type == "markdown" and theirs.attachments:
                cell.attachments = from_dict(theirs.attachments)
            attempted.add(place_of(cell.id))
        elif is_answer and not theirs and cell.cell_type == "code":
            cell.source = ""  # the stub would replace an answer typed into a new cell above it
        if added[cell.id]:
            attempted.add(place_of(cell.id))
        cells += [cell, *(_added(c, f"added-{cell.id}-{k}") for k, c in enumerate(added[cell.id]))]
    notebook.cells = cells
    # nbgrader gives 0 to an untouched written cell, but the work may be in another cell.
    written = {cell_id(exercise, "written") for exercise in problem_set.exercises}
    for cell in cells:
        if cell.id in written and cell.source == WRITTEN_STUB and place_of(cell.id) in attempted:
            cell.source = "*Nothing is written here; see the other cells of this exercise.*"
    return notebook, list(dict.fromkeys(notes))


def _sort_cells(
    submitted: list[Cell], handout: dict[str, NotebookNode]
) -> tuple[dict[str, Cell], dict[str, list[Cell]], list[str]]:
    """The handout's cells by id, the added ones by the id that they follow, and notes."""
    own: dict[str, Cell] = {}
    added: dict[str, list[Cell]] = defaultdict(list)
    notes = []
    previous = next(iter(handout))
    for cell in submitted:
        if cell.name in handout and cell.name not in own:
            own[cell.name], previous = cell, cell.name
        elif cell.source.strip() and not _is_unassigned(cell, handout):
            # The second half of a split cell, or a pasted copy, keeps the id of the first.
            if cell.name in handout:
                notes.append(f"A cell of {place_of(cell.name)} occurs twice; both were kept.")
            added[previous].append(cell)
    return own, added, notes


def _is_unassigned(cell: Cell, handout: dict[str, NotebookNode]) -> bool:
    """Whether the cell belongs to an exercise that the instructor left out."""
    return place_of(cell.name) not in map(place_of, handout)


def _changes(theirs: Cell | None, original: NotebookNode) -> list[str]:
    is_answer, place = original.metadata.nbgrader.solution, place_of(original.id)
    if theirs and original.id.endswith("-heading") and _title(theirs) != _title(original):
        return [f"{place} has another title in this notebook, which may answer another question."]
    if not is_answer and original.cell_type != "code":
        return []
    what = "check" if original.id.endswith("-check") else "code"
    if theirs is None and is_answer:
        return [f"The answer cell of {place} was deleted."]
    if theirs is None:
        return [f"The {what} of {place} was deleted; the original was put back."]
    if is_answer or (theirs.is_code and theirs.source.split() == original.source.split()):
        return []
    if theirs.is_code and _DRAW.sub("", theirs.source) == _DRAW.sub("", original.source):
        return ["Its numbers come from another seed; those of this run's seed were used."]
    return [f"The {what} of {place} was edited, or is of another version; the set's own was used."]


def _title(heading: Cell | NotebookNode) -> list[str]:
    return heading.source.strip().partition("\n")[0].split()


def _added(cell: Cell, name: str) -> NotebookNode:
    node: NotebookNode = (
        v4.new_code_cell(cell.source, id=name)
        if cell.is_code
        else v4.new_markdown_cell(cell.source, id=name, attachments=cell.attachments)
    )
    return node
