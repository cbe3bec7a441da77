import re
from pathlib import Path

import jupytext
import nbformat
import pytest
from nbgrader.nbgraderformat import MetadataValidator

from coursetools import problemsets
from coursetools.grading.__main__ import main
from coursetools.problemsets import FormatError
from coursetools.problemsets.private import with_private_checks
from coursetools.problemsets.verify import faults

SAMPLE = Path(__file__).with_name("03-sample.md")
ROOT = Path(__file__).parents[2]
SECRETS = ("x * x", "secret_input", "product of", "appeal to the graph", "SOLUTION", "HIDDEN")


@pytest.fixture
def sample():
    return problemsets.read(SAMPLE)


@pytest.fixture
def edited(tmp_path):
    def read(*replacements):
        text = SAMPLE.read_text()
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new, 1)
        (tmp_path / SAMPLE.name).write_text(text)
        return problemsets.read(tmp_path / SAMPLE.name)

    return read


def test_the_documented_skeleton_is_a_sound_set(tmp_path):
    guide = (ROOT / "docs/writing-a-problem-set.md").read_text()
    path = tmp_path / "03-collisions.md"
    path.write_text(re.search(r"````markdown\n(.*?)````", guide, re.DOTALL)[1])
    skeleton = problemsets.read(path)
    assert list(faults(skeleton, draft=True)) == []
    assert list(faults(skeleton)) == ["A set needs 6 exercises, 3 of them graded."]


def test_exercises_are_numbered_and_marked(sample):
    assert [(e.number, e.kind, e.difficulty, e.points, e.is_graded) for e in sample.exercises] == [
        ("3.1", "computer", "easy", 2, True),
        ("3.2", "computer", "medium", 3, True),
        ("3.3", "pencil", "hard", 4, False),
    ]


def test_a_file_saved_on_windows_reads_the_same(sample, tmp_path):
    path = tmp_path / SAMPLE.name
    path.write_text(SAMPLE.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert problemsets.read(path) == sample


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("computer, easy, 2 points", "", "Exercise 3.1 .* must start with a line"),
        ("### Hint\n\nMultiply.", "", "needs a `### Hint`"),
        ("### Marking", "### Solution", "or `### Marking`"),
        ("### Solution", "### Solutions", "'Solutions' is neither"),
        ("### END SOLUTION", "", "must pair"),
        ("### END SOLUTION", "## end solution", "must pair"),
        ("### BEGIN SOLUTION", "# BEGIN SOLUTION", "must have an answer cell"),
        ("### Check\n", "### Check\n\nSome prose.\n", "one code cell and nothing else"),
    ],
)
def test_a_slip_in_the_format_is_named(edited, old, new, cause):
    with pytest.raises(FormatError, match=cause):
        edited((old, new))


@pytest.mark.parametrize(
    ("replacements", "fault"),
    [
        ([("return x * x\n", "return x\n")], "model solution fails"),
        ([("return x * x\n", "return x * x + 0 * np.exp(-1 / np.zeros(1))\n")], "RuntimeWarning"),
        ([("return x * x * x", "return x * square(x)")], "only the opening cells"),
        ([("square(secret_inputs), secret_inputs**2", "1, 1")], "`square` repeats its first"),
        ([("rng.uniform(1, 2, size=3)", "1.5"), ("rng.uniform(-9, -8, size=3)", "-8")], "`rng`"),
        ([("Take cases.", "See {ref}`there`.")], "MyST"),
        (
            [
                (
                    "Multiply twice.",
                    "The cube of a number is the product of that number with its square.",
                )
            ],
            "students can read",
        ),
    ],
)
def test_verify_finds_an_unsound_set(edited, replacements, fault):
    assert fault in " ".join(faults(edited(*replacements), draft=True))


def test_the_student_notebook_is_valid_and_keeps_the_secrets(sample):
    notebook = problemsets.student_notebook(sample, "blue heron")
    nbformat.validate(notebook)
    MetadataValidator().validate_nb(notebook)
    text = nbformat.writes(notebook)
    assert [secret for secret in (*SECRETS, "heron", ".md") if secret in text] == []
    assert all(part in text for part in ("The square of x.", "must undo it", "Hint 2"))


def test_a_seed_changes_every_draw_and_hidden_draws_are_not_handed_out(sample):
    def draws(notebook):
        return set(re.findall(r"default_rng\((\d+)\)", nbformat.writes(notebook)))

    visible = draws(problemsets.student_notebook(sample, "a"))
    every = draws(problemsets.instructor_notebook(sample, "a"))
    assert (len(visible), len(every - visible)) == (2, 2)
    assert visible == draws(problemsets.student_notebook(sample, "a"))
    assert not every & draws(problemsets.instructor_notebook(sample, "b"))


def test_the_page_runs_each_solution_inside_a_closed_fold(sample, capsys):
    page = problemsets.site_page(sample)
    outside = re.sub(r"<details class=[^>]*\">.*?</details>", "", page, flags=re.DOTALL)
    assert [secret for secret in SECRETS if secret in outside] == []
    assert [secret for secret in SECRETS if secret in page] == ["x * x", "product of"]
    names = {}
    for cell in jupytext.reads(page, "md:myst").cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
    assert capsys.readouterr().out.count("passed") == 2


def test_the_page_without_solutions_keeps_the_hints(sample):
    page = problemsets.site_page(sample, solutions=False)
    assert [secret for secret in SECRETS if secret in page] == []
    assert "Take cases." in page


def test_marking_notes_cover_the_exercises_marked_by_hand(sample):
    notes = problemsets.marking_notes([sample])
    assert re.findall(r"Exercise \d\.\d", notes) == ["Exercise 3.3"]
    assert "appeal to the graph" in notes


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("check.that(True, '')", "put a line like"),
        ("# Exercise 3.3\npass", "no Exercise 3.3 that tests grade"),
        ("# Exercise 3.1\ncheck.that(", "not Python"),
    ],
)
def test_a_private_check_that_would_never_run_is_refused(sample, tmp_path, code, cause):
    (tmp_path / "mine.py").write_text(code)
    with pytest.raises(FormatError, match=cause):
        with_private_checks([sample], tmp_path)


def test_assign_refuses_a_private_check_that_the_model_fails(tmp_path, capsys):
    (tmp_path / "mine.py").write_text("# Exercise 3.1\ncheck.close(square(2), 5, 'Five.')")
    options = [f"--sets={SAMPLE.parent}", f"--out={tmp_path}/out", f"--private={tmp_path}"]
    assert main(["assign", *options]) == 1
    assert "Five." in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_assign_replaces_a_handout_unless_someone_worked_in_it(tmp_path, capsys):
    command = ["assign", f"--sets={SAMPLE.parent}", f"--out={tmp_path}"]
    path = tmp_path / "03-sample.ipynb"
    assert main(command) == 0
    first = path.read_text()
    assert main([*command, "--seed=7"]) == 0
    assert path.read_text() != first
    path.write_text(work := path.read_text().replace("# YOUR CODE HERE", "return 1"))
    assert main(command) == 1
    assert path.read_text() == work
    assert "Kept 03-sample" in capsys.readouterr().err


def test_a_set_saved_in_another_encoding_is_named(tmp_path):
    (tmp_path / "03-sample.md").write_bytes("# Matérn".encode("cp1252"))
    with pytest.raises(problemsets.FormatError, match=r"03-sample\.md: save it as UTF-8"):
        problemsets.read(tmp_path / "03-sample.md")
