"""python -m coursetools.grading {assign,grade}"""

import argparse
import sys
from pathlib import Path

from coursetools.grading import GradingError, handout
from coursetools.problemsets import FormatError, ProblemSet, read_all
from coursetools.problemsets.cells import PUBLIC_SEED
from coursetools.problemsets.private import with_private_checks

WARNING = "Grading runs the students' code with your permissions; see docs/grading.md."


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        problem_sets = read_all(options.sets)
        if not problem_sets:
            raise GradingError(
                f"No problem sets in {options.sets}. Run from the repository's root."
            )
        if options.private:
            problem_sets = with_private_checks(problem_sets, options.private)
        options.run(_chosen(problem_sets, options.exercises), options)
    except (GradingError, FormatError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0


def _chosen(problem_sets: list[ProblemSet], listing: str) -> list[ProblemSet]:
    numbers = set(listing.replace(",", " ").split())
    if unknown := numbers - {e.number for s in problem_sets for e in s.exercises}:
        raise GradingError(f"There is no Exercise {min(unknown)}. List them like 3.1,3.2,3.4.")
    return [problem_set.only(numbers) for problem_set in problem_sets]


def _assign(problem_sets: list[ProblemSet], options: argparse.Namespace) -> None:
    if options.seed != PUBLIC_SEED or options.private or options.exercises:
        from tqdm import tqdm

        from coursetools.problemsets.verify import fault_of_model

        for problem_set in tqdm(problem_sets, desc="Trying the model solutions", disable=None):
            if fault := fault_of_model(problem_set, options.seed):
                raise GradingError(f"{problem_set.name}: {fault}")
    kept = [s.name for s in problem_sets if not handout.write(s, options.out, options.seed)]
    print(f"Wrote {len(problem_sets) - len(kept)} student notebooks to {options.out}.")
    if kept:
        raise GradingError(f"Kept {', '.join(kept)}, in which someone has worked. Move them away.")


def _grade(problem_sets: list[ProblemSet], options: argparse.Namespace) -> None:
    # Imported here so that handing out needs no nbgrader.
    from coursetools.grading.batch import Settings, grade
    from coursetools.grading.kernel import Limits

    print(WARNING, file=sys.stderr)
    settings = Settings(options.seed, Limits(options.timeout, options.memory), options.regrade)
    results = grade(options.submissions, problem_sets, options.out, settings)
    for result in results:
        score = f"{result.total:g}/{result.out_of}" if result.scores else "-"
        waiting = f", {result.left_to_mark} left to mark" if result.left_to_mark else ""
        print(f"{result.set_name or '?'}  {_printable(result.student)}  {score}{waiting}")
        for note in result.notes:
            print(_printable(f"    {result.file}: {note}"))
    print(f"Wrote grades.csv, marks.csv and feedback/ in {options.out}.")


def _printable(text: str) -> str:
    text = "".join(character if character.isprintable() else "?" for character in text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "replace").decode(encoding)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--sets", type=Path, default=Path("book/exercises"), metavar="DIR")
    shared.add_argument("--seed", default=PUBLIC_SEED, help="any word or number; keep it secret")
    shared.add_argument("--private", type=Path, metavar="DIR", help="your own hidden checks")
    shared.add_argument("--exercises", default="", help="only these of their sets, as in 3.1,3.4")
    parser = argparse.ArgumentParser(prog="python -m coursetools.grading")
    commands = parser.add_subparsers(required=True)

    assign = commands.add_parser("assign", parents=[shared], help="write the student notebooks")
    assign.add_argument("--out", type=Path, default=Path("_build/assignments"), metavar="DIR")
    assign.set_defaults(run=_assign)

    grade = commands.add_parser("grade", parents=[shared], help="grade a folder", epilog=WARNING)
    grade.add_argument("submissions", type=Path, help="one folder, or one file, for each student")
    grade.add_argument("--out", type=Path, default=Path("grading"), metavar="DIR")
    grade.add_argument("--timeout", type=_positive, default=60, help="seconds for a cell (60)")
    grade.add_argument("--memory", type=_positive, default=4, help="GB for a notebook (4)")
    grade.add_argument("--regrade", action="store_true", help="run every notebook again")
    grade.set_defaults(run=_grade)
    return parser


if __name__ == "__main__":
    sys.exit(main())
