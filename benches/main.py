"""Runs the measurements that the arguments name. The first argument is the path of Karajan."""

import sys

import overhead
import verdicts
from packages import PACKAGES
from rows import ROWS


def main() -> None:
    names = sys.argv[2:] or ["verdicts", *overhead.MEASUREMENTS]
    known = ["verdicts", *PACKAGES, *ROWS, *overhead.MEASUREMENTS]
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"error: no measurement {unknown[0]}; choose from {', '.join(known)}")
    if any(name not in overhead.MEASUREMENTS for name in names):
        verdicts.measure(names)
    overhead.measure([name for name in names if name in overhead.MEASUREMENTS])


if __name__ == "__main__":
    main()
