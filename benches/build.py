"""The CPU time of a cold release build of Karajan. `docs/benchmarks.md` has the method."""

import os
import resource
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure() -> None:
    subprocess.run(["cargo", "fetch", "--locked"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory(prefix="karajan-bench-") as folder:
        # An empty wrapper switches off a compiler cache, even one that cargo's settings name.
        cold = {"CARGO_TARGET_DIR": folder, "CARGO_BUILD_BUILD_DIR": folder, "RUSTC_WRAPPER": ""}
        command = ["cargo", "build", "--frozen", "--release", "--quiet"]
        start = children_cpu_seconds()
        subprocess.run(command, cwd=ROOT, env=os.environ | cold, check=True)
        minutes = (children_cpu_seconds() - start) / 60
    print(f"{'build':8} {minutes:.1f} CPU minutes", flush=True)


if __name__ == "__main__":
    measure()
