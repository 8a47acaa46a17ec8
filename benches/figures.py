"""Compares a row's cost with the plain suite and with its target, and prints the result."""

from collections.abc import Callable
from dataclasses import dataclass

from meter import Cost
from packages import Package
from rows import ROWS

# In warm runs of the suite: where the runner can list its tests, and where it cannot.
TARGETS = {
    "first": (1.5, 2.5),
    "warm": (1.5, 2.5),
    "known": (1.5, 1.5),
    "run": (2.5, 2.5),
    "next": (1.5, 1.5),
}


@dataclass
class Figure:
    """One row's cost for one package, with the plain suite's CPU seconds beside it."""

    package: Package
    row: str
    cost: Cost
    plain: float

    def ratio(self) -> float:
        """In warm runs of the suite, without compiling."""
        return (self.cost.seconds - self.cost.compiling()) / self.plain

    def target(self) -> tuple[str, bool]:
        """The target, and whether it is met."""
        if self.row == "first" and self.package.compiled_as:
            return "none", True
        is_warm = not self.cost.dependencies()
        if self.row == "reject":
            return "one test run", len(self.cost.of("tests")) <= 1 and is_warm
        limit = TARGETS[self.row][not self.package.can_list]
        return str(limit), round(self.ratio(), 2) <= limit and is_warm

    def amount(self) -> str:
        compiling = f" + {self.cost.compiling() / self.plain:.2f}"
        return f"{self.ratio():.2f}{compiling if self.package.compiled_as else ''}"

    def cell(self) -> str:
        return self.amount() + ("" if self.target()[1] else " **missed**")

    def details(self) -> str:
        share = sum(child.seconds for child in self.cost.of("analyser")) / self.cost.seconds
        dependencies = f"; {len(self.cost.dependencies())}" if self.package.compiled_as else ""
        return f"{len(self.cost.of('tests'))}; {share:.0%}{dependencies}"

    def line(self) -> str:
        target, is_met = self.target()
        outcome = "" if target == "none" else ": met" if is_met else ": MISSED"
        return (
            f"{self.package.language:10} {self.row:6} {self.amount():12} "
            f"({self.cost.seconds:.1f} s / {self.plain:.1f} s); target {target}{outcome}"
        )


def print_profile(cost: Cost) -> None:
    for child in cost.children:
        line = f"{child.seconds:9.2f} s  {child.kind:8} {child.label}"
        if child.compiling:
            line += f"; {child.compiling:.2f} s of it compiling"
        if child.dependencies:
            names = sorted(child.dependencies)
            line += f"; {len(names)} dependencies, such as {', '.join(names[:3])}"
        print(line)
    rest = cost.seconds - sum(child.seconds for child in cost.children)
    print(f"{rest:9.2f} s  Karajan itself, git and other short commands", flush=True)


def describe_target(row: str) -> str:
    if row == "reject":
        return "One test run"
    listing, other = TARGETS[row]
    return str(listing) if listing == other else f"{listing}; JavaScript {other}"


def print_tables(columns: list[list[Figure]]) -> None:
    """The two tables of docs/benchmarks.md. Each column has the same rows."""

    def print_row(*cells: str) -> None:
        print(f"| {' | '.join(cells)} |")

    def print_table(heading: list[str], cell: Callable[[Figure], str]) -> None:
        print()
        print_row(*heading, *(column[0].package.language for column in columns))
        print(f"|{'---|' * len(heading)}{'--:|' * len(columns)}")
        for figures in zip(*columns, strict=True):
            row = figures[0].row
            start = [f"`{row}`", ROWS[row], describe_target(row)][: len(heading)]
            print_row(*start, *map(cell, figures))

    print_table(["Name", "What is measured", "Target"], Figure.cell)
    seconds = (sum(figure.plain for figure in column) / len(column) for column in columns)
    print_row("", "The plain warm suite", "", *(f"{plain:.1f} s" for plain in seconds))
    print_table(["Name"], Figure.details)
