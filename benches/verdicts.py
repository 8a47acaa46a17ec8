"""What a verdict costs, in warm runs of a real suite. `docs/benchmarks.md` has the method."""

import os
import sys

import isolation
import meter
from figures import Figure, print_profile, print_tables
from home import Home
from packages import PACKAGES
from rows import ROWS, Session


def measure_once(home: Home, rows: list[str], before: float) -> tuple[list[Figure], float]:
    """Takes a restored home and the plain suite's time in it, and leaves the same for the next."""
    costs = {}
    for row, cost in Session(home).costs(rows):
        costs[row] = cost
        print(f"{home.package.language:10} {row:6} {cost.seconds:.1f} s", file=sys.stderr)
        if row in rows and os.environ.get("PROFILE"):
            print_profile(cost)
    home.restore()
    after = meter.plain_suite(home)
    print(f"{home.package.language:10} plain  {before:.1f} s and {after:.1f} s", file=sys.stderr)
    return [Figure(home.package, row, costs[row], (before + after) / 2) for row in rows], after


def measure_package(home: Home, rows: list[str], repeats: int) -> list[Figure]:
    """Each row's median repeat, or the slower of the two in the middle."""
    home.install()
    home.restore()
    plain, rounds = meter.plain_suite(home), []
    for _ in range(repeats):
        figures, plain = measure_once(home, rows, plain)
        rounds.append(figures)
    column = [sorted(row, key=Figure.ratio)[repeats // 2] for row in zip(*rounds, strict=True)]
    print("\n".join(figure.line() for figure in column), flush=True)
    return column


def measure(names: list[str]) -> None:
    """Measures the named rows in the named languages. Naming none of either means all."""
    repeats = os.environ.get("REPEATS", "1")
    if not repeats.isdecimal() or int(repeats) < 1:
        sys.exit("error: REPEATS must be a whole number, and at least 1")
    rows = [row for row in ROWS if row in names] or list(ROWS)
    languages = [language for language in PACKAGES if language in names] or list(PACKAGES)
    homes = [Home(language, PACKAGES[language]) for language in languages]
    for home in homes:
        home.download()
    isolation.enter()
    print_tables([measure_package(home, rows, int(repeats)) for home in homes])
