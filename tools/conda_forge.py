"""Installs packages from conda-forge: `conda_forge.py PREFIX SPEC...`."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def create(prefix: str, specs: list[str]) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.argv[2:]))
    # rattler's worker threads can crash an interpreter that is shutting down.
    os._exit(0)
