"""Read a problem set from the format of docs/writing-a-problem-set.md."""

import functools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import jupytext
from markdown_it import MarkdownIt

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
_PARTS = ("Check", "Hidden check", "Hint", "Solution", "Marking")
_MARKS = re.compile(r"(pencil|computer), *(easy|medium|hard), *([1-9]\d*) points?[ \t]*(\n|$)")


class FormatError(ValueError):
    """A problem set breaks the format; the message says where and how."""


@dataclass(frozen=True)
class Block:
    """A run of prose, or one code cell."""

    text: str
    is_code: bool = False

    @property
    def is_answer(self) -> bool:
        return self.is_code and BEGIN in self.text


@dataclass(frozen=True)
class Exercise:
    number: str  # "3.1"
    title: str
    kind: str
    difficulty: str
    points: int
    statement: tuple[Block, ...]
    check: str
    hidden_checks: tuple[str, ...]
    hints: tuple[str, ...]
    solution: tuple[Block, ...]
    marking: str

    @property
    def is_graded(self) -> bool:
        return bool(self.check)

    @property
    def heading(self) -> str:
        points = f"{self.points} point{'s' * (self.points > 1)}"
        how = "graded by tests" if self.is_graded else "marked by hand"
        marks = f"{self.kind.capitalize()} · {self.difficulty} · {points} · {how}"
        return f"## Exercise {self.number}: {self.title}\n\n*{marks}*"


@dataclass(frozen=True)
class ProblemSet:
    name: str  # "03-collisions"
    title: str
    opening: tuple[Block, ...]
    exercises: tuple[Exercise, ...]

    def only(self, numbers: Collection[str]) -> "ProblemSet":
        """The exercises with these numbers; the whole set if it has none of them."""
        chosen = tuple(exercise for exercise in self.exercises if exercise.number in numbers)
        return replace(self, exercises=chosen or self.exercises)


@dataclass
class _Section:
    level: int
    title: str
    blocks: list[Block]


def read_all(folder: Path) -> list[ProblemSet]:
    """Every set in `folder`, in the order of the chapters."""
    return [read(path) for path in sorted(folder.glob("[0-9][0-9]-*.md"))]


def read(path: Path) -> ProblemSet:
    """Parse `NN-name.md`, or raise `FormatError`."""
    if not re.fullmatch(r"\d\d-[\w-]+\.md", path.name):
        raise FormatError(f"{path.name}: name a problem set like 03-collisions.md.")
    try:
        return _parse(path, path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise FormatError(f"{path.name}: save it as UTF-8.") from None


@functools.cache  # a build reads each set for its page, its notebook and its marking notes
def _parse(path: Path, text: str) -> ProblemSet:
    sections = list(_sections(text))
    if not sections or sections[0].level != 1:
        raise FormatError(f"{path.name}: start with one `# Title`.")
    groups: list[list[_Section]] = []
    for section in sections[1:]:
        if section.level == 2:
            groups.append([section])
        elif groups and section.level == 3 and section.title in _PARTS:
            groups[-1].append(section)
        else:
            raise FormatError(
                f"{path.name}: the heading {section.title!r} is neither an exercise (##) "
                f"nor one of its parts (### {', '.join(_PARTS)})."
            )
    chapter = int(path.name[:2])
    try:
        exercises = [_exercise(f"{chapter}.{k}", *group) for k, group in enumerate(groups, 1)]
    except FormatError as error:
        raise FormatError(f"{path.name}: {error}") from None
    if any(block.is_answer for block in sections[0].blocks):
        raise FormatError(f"{path.name}: an answer cell comes before the first exercise.")
    return ProblemSet(path.stem, sections[0].title, tuple(sections[0].blocks), tuple(exercises))


def _sections(text: str) -> Iterator[_Section]:
    section = _Section(0, "", [])
    for cell in jupytext.reads(text, "md:myst").cells:
        if cell.cell_type == "code":
            section.blocks.append(Block(cell.source, is_code=True))
            continue
        lines = cell.source.split("\n")
        headings = [
            token.map[0]
            for token in MarkdownIt().parse(cell.source)
            if token.type == "heading_open" and token.map and token.markup[0] == "#"
        ]
        start = 0
        for stop in [*headings, len(lines)]:
            if prose := "\n".join(lines[start:stop]).strip():
                section.blocks.append(Block(prose))
            if stop < len(lines):
                if section.level or section.blocks:
                    yield section
                hashes, _, title = lines[stop].strip().partition(" ")
                section = _Section(len(hashes), title.strip(), [])
            start = stop + 1
    yield section


def _exercise(number: str, head: _Section, *parts: _Section) -> Exercise:
    def require(condition: object, complaint: str) -> None:
        if not condition:
            raise FormatError(f"Exercise {number} ({head.title}) {complaint}")

    def texts(title: str, is_code: bool) -> tuple[str, ...]:
        found = [part.blocks for part in parts if part.title == title]
        require(
            all([block.is_code for block in blocks] == [is_code] for blocks in found),
            f"must have {'one code cell' if is_code else 'prose'} and nothing else "
            f"under `### {title}`.",
        )
        return tuple(blocks[0].text for blocks in found)

    marks = _MARKS.match(head.blocks[0].text) if head.blocks else None
    require(marks, "must start with a line like `pencil, easy, 2 points`.")
    assert marks is not None
    lead = head.blocks[0].text[marks.end() :].strip()
    exercise = Exercise(
        number=number,
        title=head.title,
        kind=marks[1],
        difficulty=marks[2],
        points=int(marks[3]),
        statement=(*([Block(lead)] if lead else []), *head.blocks[1:]),
        check="\n".join(texts("Check", is_code=True)),
        hidden_checks=texts("Hidden check", is_code=True),
        hints=texts("Hint", is_code=False),
        solution=tuple(b for part in parts if part.title == "Solution" for b in part.blocks),
        marking="\n\n".join(texts("Marking", is_code=False)),
    )
    require(exercise.hints, "needs a `### Hint`.")
    require(exercise.solution, "needs a `### Solution`.")
    require(
        exercise.is_graded == bool(exercise.hidden_checks) != bool(exercise.marking),
        "needs either `### Check` and `### Hidden check`, or `### Marking`.",
    )
    require(
        (exercise.kind == "computer") == any(block.is_answer for block in exercise.statement),
        f"must have an answer cell (`{BEGIN}`) if, and only if, its kind is computer.",
    )
    require(exercise.kind == "computer" or not exercise.is_graded, "is pencil, but has a check.")
    for block in exercise.statement:
        # A mistyped marker would hand the solution to the students.
        lines = re.findall(r"(?im)^[ \t]*(#+ *(?:begin|end)[ _]*solution.*?)[ \t]*$", block.text)
        require(
            lines == [BEGIN, END] * max(len(lines) // 2, block.is_answer)
            and (block.is_code or not lines),
            f"must pair each `{BEGIN}` with one `{END}`, on lines of their own in a code cell.",
        )
    return exercise
