"""From a folder of submissions to the grade table and the feedback pages."""

from dataclasses import dataclass, field
from pathlib import Path

from nbformat import NotebookNode
from tqdm import tqdm

from coursetools.grading import GradingError, feedback, marks, submissions
from coursetools.grading.execute import execute, failure
from coursetools.grading.gradebook import Course, Record
from coursetools.grading.handout import digest
from coursetools.grading.kernel import Limits
from coursetools.grading.restore import blank, restore
from coursetools.grading.results import Result, combine, write_table
from coursetools.grading.submissions import Submission
from coursetools.problemsets import ProblemSet, instructor_notebook
from coursetools.problemsets.cells import PUBLIC_SEED
from coursetools.problemsets.notebooks import place_of


@dataclass(frozen=True)
class Settings:
    seed: str = PUBLIC_SEED
    limits: Limits = field(default_factory=Limits)
    regrade: bool = False  # run unchanged notebooks again, and accept changed tests


def grade(
    folder: Path, problem_sets: list[ProblemSet], out: Path, settings: Settings
) -> list[Result]:
    """Grade what is new in `folder`, and report on everything ever graded into `out`."""
    found = _find(folder, problem_sets, out)
    readable = [submission for submission in found if submission.cells is not None]
    handed_in = {submission.set_name for submission in readable}
    course = Course(out / "nbgrader")
    # The sets of earlier runs keep the exercises that were chosen then.
    by_name = {
        s.name: s if s.name in handed_in else s.only(course.exercises(s.name)) for s in problem_sets
    }
    problem_sets = list(by_name.values())
    records = course.records()
    if missing := {name for _, name in records} - by_name.keys():
        raise GradingError(f"{out} holds grades for {min(missing)}, which is no longer a set.")
    students = {submission.student for submission in found} | {student for student, _ in records}
    points = {e.number: e.points for s in problem_sets for e in s.exercises}
    given = marks.read(out / "marks.csv", students, points)  # a slip there stops us before we start

    for name in sorted(handed_in):
        _prepare(course, by_name[name], settings)
    for submission in tqdm(readable, desc="Grading", unit="notebook", disable=None):
        key = submission.student, submission.set_name
        try:
            records[key] = _grade_one(
                submission, by_name[key[1]], records.get(key), course, settings
            )
        except Exception as error:  # whatever one notebook does, the others get their grades
            submission.cells = None
            submission.notes.append(f"Not graded: the grader failed on it ({error!r:.200}).")
        else:
            course.save(records[key])

    # Work that could not be run still gets a record, so that it can be marked by hand.
    results, taken = [], {key for key, record in records.items() if record.digest}
    for submission in (submission for submission in found if submission.cells is None):
        key = submission.student, submission.set_name
        if submission.set_name and key not in taken:
            taken.add(key)
            records[key] = Record(*key, submission.file, submission.notes)
            course.save(records[key])
        else:
            results.append(Result(*key, submission.file, submission.notes))
    set_of = {e.number: s.name for s in problem_sets for e in s.exercises}
    for (student, number), mark in given.items():
        if mark.points is not None and (key := (student, set_of[number])) not in records:
            records[key] = Record(*key, "", ["No notebook; marked by hand only."])
            course.save(records[key])
    results += [_report(r, by_name[r.set_name], course, given, out) for r in records.values()]
    results.sort(key=lambda result: (result.set_name, result.student.casefold(), result.file))
    _write_tables(results, problem_sets, given, out)
    return results


def _find(folder: Path, problem_sets: list[ProblemSet], out: Path) -> list[Submission]:
    if not folder.is_dir():
        raise GradingError(f"{folder} is not a folder. Put the submitted notebooks in one.")
    if out.resolve().is_relative_to(folder.resolve()) or folder.resolve().is_relative_to(
        out.resolve()
    ):
        raise GradingError(f"{folder} and {out} overlap. Keep the submissions apart from --out.")
    found = submissions.find(folder, problem_sets)
    if not found:
        raise GradingError(f"{folder} holds no files.")
    return found


def _prepare(course: Course, problem_set: ProblemSet, settings: Settings) -> None:
    """Register a set's tests, once the model solution has passed them on this computer."""
    tests, earlier = blank(problem_set, settings.seed), course.registered(problem_set.name)
    if _rules(earlier) == _rules(tests.cells):
        return
    if earlier and not settings.regrade:
        raise GradingError(
            f"{problem_set.name} was graded here before with another seed, other exercises, or "
            "another version of its checks. Repeat those, or add REGRADE=1 (--regrade) to grade "
            "it with these. Marks given by hand are kept."
        )
    model = instructor_notebook(problem_set, settings.seed)
    execute(model, Limits(max(settings.limits.seconds, Limits.seconds), settings.limits.gigabytes))
    for cell in model.cells:
        if cell.cell_type == "code" and (error := failure(cell)):
            raise GradingError(
                f"The model solution of {problem_set.name} fails in {place_of(cell.id)} "
                f"({error.ename}: {error.evalue}), so students would fail unfairly. "
                "Look at the installation, the private checks and the limits."
            )
    course.register(problem_set.name, tests)


def _rules(cells: list[NotebookNode]) -> list[tuple[str, int | None, str]]:
    """What decides the scores: the cells, their points and the supplied code, but no wording."""
    return [
        (
            cell.id,
            cell.metadata.nbgrader.get("points"),
            cell.source if cell.cell_type == "code" and cell.metadata.nbgrader.locked else "",
        )
        for cell in cells
    ]


def _grade_one(
    submission: Submission,
    problem_set: ProblemSet,
    before: Record | None,
    course: Course,
    settings: Settings,
) -> Record:
    notebook, notes = restore(submission.cells or [], problem_set, settings.seed)
    record = Record(submission.student, problem_set.name, submission.file, submission.notes + notes)
    record.digest, record.answers = digest(notebook), _answers_digest(notebook)
    if before and before.digest:
        record.is_resubmitted = before.is_resubmitted or before.answers != record.answers
        if before.digest == record.digest and not settings.regrade:
            record.run_notes = before.run_notes
            return record
    record.run_notes = execute(notebook, settings.limits)
    course.score(record, notebook)
    return record


def _answers_digest(notebook: NotebookNode) -> str:
    own = [c for c in notebook.cells if not c.metadata.get("nbgrader", {}).get("locked")]
    return digest(NotebookNode(cells=own))


def _report(
    record: Record, problem_set: ProblemSet, course: Course, given: marks.Marks, out: Path
) -> Result:
    result = combine(record, problem_set, course.grades(record), given)
    if result.feedback:
        path = out / result.feedback
        path.parent.mkdir(parents=True, exist_ok=True)
        page = feedback.page(result, problem_set, course.executed(record))
        path.write_text(page, encoding="utf-8")
    return result


def _write_tables(
    results: list[Result], problem_sets: list[ProblemSet], given: marks.Marks, out: Path
) -> None:
    # Exercise by exercise, which is the quickest and fairest order to mark in.
    lines = (
        (result.student, exercise.number, exercise.points)
        for problem_set in problem_sets
        for exercise in problem_set.exercises
        for result in results
        if result.set_name == problem_set.name
        and not exercise.is_graded
        and (result.student, exercise.number) not in given
    )
    marks.append(out / "marks.csv", dict.fromkeys(lines))
    if kept := write_table(results, out / "grades.csv"):
        print(f"grades.csv had been edited, and is kept as {kept}. Only marks.csv is read.")
