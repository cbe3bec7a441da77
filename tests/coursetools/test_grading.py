"""The grade command from end to end, on a small set and one troublesome class."""

import csv
import shutil
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell
from nbgrader.api import Gradebook

from coursetools import problemsets
from coursetools.grading import batch
from coursetools.grading.__main__ import main
from coursetools.grading.feedback import with_math
from coursetools.grading.gradebook import student_id

pytestmark = pytest.mark.slow

SETS = Path(__file__).parent
SAMPLE = problemsets.read(SETS / "03-sample.md")
SEED = "blue heron"
SQUARE, CHECK, CUBE = "exercise-3-1-code-1", "exercise-3-1-check", "exercise-3-2-code-1"
WRITTEN = "exercise-3-3-written"
RIGHT = {
    SQUARE: "def square(x):\n    return x**2",
    CUBE: "def cube(x):\n    return x**3",
    WRITTEN: "Take cases on the sign of $x$.",
}
CONSTANT = {SQUARE: "def square(x):\n    return np.full(3, 2.0)"}
SCRIPT = "<script>alert(1)</script>"
PRIVATE = "# Exercise 3.1\ncheck.close(square(100.0), 1e4, 'Large numbers too.')"


def notebook(sources, added=None):
    """The handout with these sources (None deletes a cell), and a cell added after each key."""
    handout, cells = problemsets.student_notebook(SAMPLE, SEED), []
    for cell in handout.cells:
        if (source := sources.get(cell.id, cell.source)) is not None:
            cell.source = source
            cells += [cell, *([added[cell.id]] if cell.id in (added or {}) else [])]
    handout.cells = cells
    return nbformat.writes(handout)


def square(body):
    return notebook(RIGHT | {SQUARE: f"def square(x):\n    {body}"})


def with_cell(code, sources=RIGHT):
    return notebook(sources, {SQUARE: new_code_cell(code)})


# student: (notebook, points from the tests, part of the note)
CLASS = {
    "José Núñez": (notebook(RIGHT), "5", ""),
    "=1+1": (notebook(RIGHT | {WRITTEN: f"{SCRIPT} $</p>{SCRIPT}$ [a](javascript:b)"}), "5", ""),
    "blank": (notebook({}), "0", ""),
    "constant": (notebook(RIGHT | CONSTANT), "3", ""),
    "edited": (
        notebook(RIGHT | CONSTANT | {CHECK: "pass"}),
        "3",
        "check of Exercise 3.1 was edited",
    ),
    "deleted": (
        notebook(RIGHT | CONSTANT | {CHECK: None}),
        "3",
        "check of Exercise 3.1 was deleted",
    ),
    "patched": (
        with_cell("from coursetools import check\ncheck.close = print", RIGHT | CONSTANT),
        "3",
        "",
    ),
    "visible only": (square("print(x); return x * abs(x)"), "3", ""),
    "public only": (square("return np.minimum(x * x, 99)"), "3", ""),
    "noisy": (square("import warnings; warnings.warn('hm'); return x * x"), "5", ""),
    "loop": (square("while True: print('again')"), "3", "Exercise 3.1 ran for over"),
    "deaf loop": (
        with_cell("import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass"),
        "5",
        "ran for over",
    ),
    "crash": (square("import os; os._exit(1)"), "3", "crashed the kernel"),
    "exit": (with_cell("exit()"), "5", "shut the kernel down"),
    "retyped": (
        notebook(
            RIGHT | {SQUARE: None}, {"exercise-3-1-statement-0": new_code_cell(RIGHT[SQUARE])}
        ),
        "5",
        "answer cell of Exercise 3.1 was deleted",
    ),
    "garbled": (with_cell(r"print('\ud800\0'); raise ValueError('\udcff')"), "5", ""),
    "input": (with_cell("input()"), "5", ""),
    "elsewhere": (notebook({}, {WRITTEN: new_markdown_cell("My proof is here.")}), "0", ""),
    "curious": (
        with_cell("import os\nprint(dict(os.environ))\nopen('mine', 'w').close()"),
        "5",
        "",
    ),
}


def hand_in(root, files):
    for name, content in files.items():
        path = root / "submissions" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)


def grade(root, *options):
    (root / "mine.py").write_text(PRIVATE)
    shared = [f"--sets={SETS}", f"--seed={SEED}", f"--private={root}", "--timeout=8"]
    return main(["grade", f"{root}/submissions", f"--out={root}/out", *shared, *options])


def table(root):
    with (root / "out/grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"].removeprefix("'"): row for row in csv.DictReader(file)}


def page(root, student):
    return (root / "out" / table(root)[student]["feedback"]).read_text()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("a [class]")
    hand_in(root, {f"{name}/03-sample.ipynb": entry[0] for name, entry in CLASS.items()})
    hand_in(root, {"renamed/Untitled.ipynb": notebook(RIGHT)})
    hand_in(root, {"corrupt/03-sample.ipynb": notebook(RIGHT)[:700], "scan.pdf": "%PDF"})
    before = contents(root / "submissions")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LECTURERS_NOTE", "not for students")
        assert grade(root) == 0
    assert contents(root / "submissions") == before
    return root


@pytest.fixture
def again(graded, tmp_path):
    """A copy of the graded class, down to one student's submission."""
    shutil.copytree(graded / "out", tmp_path / "out")
    hand_in(tmp_path, {"José Núñez/03-sample.ipynb": notebook(RIGHT)})
    return tmp_path


def add_marks(root, lines):
    with (root / "out/marks.csv").open("a") as file:
        file.write(lines)
    return (root / "out/marks.csv").read_bytes()


def test_each_mishap_costs_what_it_should_and_is_reported(graded):
    rows = table(graded)
    assert {name: rows[name]["tests"] for name in CLASS} == {n: e[1] for n, e in CLASS.items()}
    for name, (_, _, note) in CLASS.items():
        assert note in rows[name]["notes"] if note else rows[name]["notes"] == "", name


def test_a_renamed_file_is_graded_and_a_corrupt_one_gets_no_grade(graded):
    rows = table(graded)
    assert (rows["renamed"]["tests"], rows["corrupt"]["total"], rows["scan"]["total"]) == (
        "5",
        "",
        "",
    )
    assert "Renamed" in rows["renamed"]["notes"]
    assert "corrupt" in rows["corrupt"]["notes"]


def test_written_work_waits_for_a_person_and_a_blank_does_not(graded):
    rows = table(graded)
    waiting = [rows[name]["left to mark"] for name in ("José Núñez", "elsewhere", "blank")]
    assert waiting == ["1", "1", "0"]


@pytest.mark.parametrize("name", ["grades.csv", "marks.csv"])
def test_no_field_of_a_table_is_a_formula(graded, name):
    with (graded / "out" / name).open(encoding="utf-8-sig", newline="") as file:
        fields = [field for row in csv.reader(file) for field in row]
    assert "'=1+1" in fields
    assert [field for field in fields if field.startswith(("=", "+", "-", "@"))] == []


def test_feedback_teaches_without_showing_a_hidden_check(graded):
    assert "The square root must undo it." in page(graded, "constant")
    assert "Negative numbers have squares too." in page(graded, "visible only")
    assert "Large numbers too." in page(graded, "public only")
    for name in CLASS:
        text = page(graded, name)
        assert [s for s in ("secret_input", "[-8.", "square(100.0)", SEED) if s in text] == []
        assert len(text) < 100_000


def test_feedback_keeps_a_students_html_as_text(graded):
    soup = BeautifulSoup(page(graded, "=1+1"), "html.parser")
    assert soup.body.get_text().count(SCRIPT) == 2
    assert soup.select("script, a[href^=javascript]") == []


def test_a_comment_is_text_but_for_its_mathematics():
    html = with_math("<b>a*b*c</b> needs $h < h^2$")
    assert html.startswith("&lt;b&gt;a*b*c&lt;/b&gt; needs ")
    assert "<mi>h</mi><mo>&lt;</mo><msup><mi>h</mi><mn>2</mn></msup>" in html


def test_a_notebook_does_not_see_the_instructors_variables(graded):
    assert "IPYTHONDIR" in page(graded, "curious")
    assert "not for students" not in page(graded, "curious")


def test_marks_by_hand_survive_a_resubmission_and_a_regrade(again):
    saved = add_marks(
        again,
        "José Núñez,Exercise 3.3,4,3.5,<b>Nearly</b>\nJosé Núñez,Exercise 3.1,2,1,\n"
        "corrupt,Exercise 3.3,4,4,On paper\n",
    )
    hand_in(again, {"José Núñez/03-sample.ipynb": notebook({})})
    assert grade(again, "--regrade") == 0
    rows = table(again)
    assert [rows[name]["total"] for name in ("José Núñez", "corrupt", "noisy")] == ["4.5", "4", "5"]
    assert "Changed since" in rows["José Núñez"]["notes"]
    assert "&lt;b&gt;Nearly" in page(again, "José Núñez")
    assert (again / "out/marks.csv").read_bytes() == saved


def test_a_manual_score_in_nbgrader_survives_a_regrade(again):
    with Gradebook(f"sqlite:///{again}/out/nbgrader/gradebook.db") as book:
        book.find_grade(
            WRITTEN, SAMPLE.name, SAMPLE.name, student_id("José Núñez")
        ).manual_score = 4
        book.db.commit()
    assert grade(again, "--regrade") == 0
    row = table(again)["José Núñez"]
    assert (row["total"], row["out of"], row["left to mark"]) == ("9", "9", "0")


def test_a_second_run_executes_nothing_and_keeps_an_edited_table(again, monkeypatch):
    monkeypatch.delattr(batch, "execute")
    (again / "out/grades.csv").write_text("my own column")
    assert grade(again) == 0
    assert (again / "out/grades-edited-1.csv").read_text() == "my own column"
    assert table(again)["José Núñez"]["tests"] == "5"


def test_a_fault_in_the_grader_costs_one_notebook_and_no_earlier_grade(again, monkeypatch):
    monkeypatch.setattr(batch, "execute", lambda *_: 1 / 0)
    hand_in(again, {"Abe/03-sample.ipynb": notebook(RIGHT)})
    assert grade(again) == 0
    rows = table(again)
    assert (rows["Abe"]["total"], rows["José Núñez"]["total"]) == ("", "5")
    assert "ZeroDivisionError" in rows["Abe"]["notes"]


def test_only_the_chosen_exercises_count_and_later_runs_remember_them(tmp_path):
    hand_in(tmp_path, {"ana/03-sample.ipynb": notebook(RIGHT | {WRITTEN: "YOUR ANSWER HERE"})})
    assert grade(tmp_path, "--exercises=3.9") == 1
    assert grade(tmp_path, "--exercises=3.2, 3.3") == 0
    row = table(tmp_path)["ana"]
    assert (row["total"], row["out of"], row["left to mark"], row["notes"]) == ("3", "7", "0", "")
    (tmp_path / "submissions/ana/03-sample.ipynb").rename(tmp_path / "handed back")
    hand_in(tmp_path, {"bo.pdf": ""})
    assert grade(tmp_path) == 0
    assert table(tmp_path)["ana"] == row


def test_a_forgotten_seed_stops_the_run(again, capsys):
    assert grade(again, "--seed=0") == 1
    assert "another seed" in capsys.readouterr().err


def test_a_check_that_the_model_fails_is_not_held_against_students(again, capsys):
    (again / "wrong.py").write_text("# Exercise 3.2\ncheck.close(cube(2), 9, 'Nine.')")
    before = table(again)
    assert grade(again, "--regrade") == 1
    assert "model solution of 03-sample fails in Exercise 3.2" in capsys.readouterr().err
    assert table(again) == before


def test_output_never_goes_among_the_submissions(again, capsys):
    assert grade(again, f"--out={again}/submissions/out") == 1
    assert "overlap" in capsys.readouterr().err


def test_a_loop_that_fills_memory_is_stopped(again):
    hog = "rows = []\n    while len(rows) < 20: rows.append(np.ones(10**7))\n    while True: pass"
    hand_in(again, {"hog/03-sample.ipynb": square(hog)})
    assert grade(again, "--memory=1", "--timeout=60") == 0
    assert table(again)["hog"]["tests"] == "3"
    assert "over 1 GB" in table(again)["hog"]["notes"]
