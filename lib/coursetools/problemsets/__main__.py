"""python -m coursetools.problemsets verify FILE..."""

import argparse
import sys
import time
from pathlib import Path

from coursetools.problemsets import FormatError, read
from coursetools.problemsets.verify import faults


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m coursetools.problemsets")
    verify = parser.add_subparsers(required=True).add_parser("verify", help="check problem sets")
    verify.add_argument("files", nargs="+", type=Path)
    verify.add_argument("--seeds", type=int, default=3, help="how many seeds to try (3)")
    verify.add_argument("--draft", action="store_true", help="accept a set that is still short")
    options = parser.parse_args()
    if options.seeds < 1:
        parser.error("--seeds must be at least 1, or no wrong answer is tried")
    failed = False
    for path in options.files:
        start = time.process_time()
        try:
            found = list(faults(read(path), seeds=options.seeds, draft=options.draft))
        except (FormatError, OSError, SyntaxError) as error:
            found = [str(error)]
        verdict = "FAILED" if found else "ok"
        print(f"{path}: {verdict} ({time.process_time() - start:.1f} CPU s)", *found, sep="\n")
        failed = failed or bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
