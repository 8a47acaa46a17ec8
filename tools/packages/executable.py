"""Reads from a binary which systems it runs on, so that no package promises more than that."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

# Every manylinux system has these. A wheel whose binary needs another library may not have the tag.
SYSTEM_LIBRARIES = re.compile(r"ld-linux.*|lib(c|dl|gcc_s|m|pthread|rt|util)\.so\.\d+")
# The oldest glibc for which pip knows a tag on both processors.
OLDEST_GLIBC = (2, 17)
# The needs that name no version, with the glibc that first met each.
GLIBC_FEATURES = {"GLIBC_ABI_DT_RELR": (2, 36)}

ELF_PROCESSORS = {62: "x64", 183: "arm64"}
SHT_DYNAMIC, SHT_GNU_VERNEED, DT_NEEDED = 6, 0x6FFFFFFE, 1
MACH_O_PROCESSORS = {0x01000007: "x64", 0x0100000C: "arm64"}
# The load commands LC_BUILD_VERSION and LC_VERSION_MIN_MACOSX, and where each has the minimum.
MINIMUM_OFFSETS = {0x32: 12, 0x24: 8}


class PackError(Exception):
    """A reason why a binary cannot be packed."""


@dataclass(frozen=True)
class Platform:
    """A system and a processor, in npm's words, and the oldest glibc or macOS that will do."""

    os: str
    cpu: str
    minimum: tuple[int, int]

    def wheel_tag(self) -> str:
        major, minor = self.minimum
        if self.os == "linux":
            return f"manylinux_{major}_{minor}_{'x86_64' if self.cpu == 'x64' else 'aarch64'}"
        # From macOS 11 on, installers know only the tags of whole versions.
        if major >= 11 and minor > 0:
            major, minor = major + 1, 0
        return f"macosx_{major}_{minor}_{'x86_64' if self.cpu == 'x64' else 'arm64'}"


def platform_of(binary: bytes) -> Platform:
    try:
        if binary.startswith(b"\x7fELF\x02\x01"):
            return linux_platform(binary)
        if binary.startswith(b"\xcf\xfa\xed\xfe"):
            return macos_platform(binary)
    except (struct.error, LookupError, ValueError) as error:
        raise PackError("it is damaged, or is for neither x86-64 nor 64-bit Arm") from error
    raise PackError("it is not a 64-bit program for Linux or macOS")


def linux_platform(binary: bytes) -> Platform:
    cpu = ELF_PROCESSORS[struct.unpack_from("<H", binary, 18)[0]]
    versions = []
    for kind, name in elf_needs(binary):
        if kind == SHT_DYNAMIC and not SYSTEM_LIBRARIES.fullmatch(name):
            raise PackError(f"it needs {name}, which not every Linux with glibc has")
        if found := re.match(r"GLIBC_(\d+)\.(\d+)", name):
            versions.append((int(found[1]), int(found[2])))
        elif name in GLIBC_FEATURES:
            versions.append(GLIBC_FEATURES[name])
        elif name.startswith("GLIBC_"):
            raise PackError(f"it needs {name}, and it is not known which glibc has that")
    if not versions:
        raise PackError("it is not linked against glibc")
    return Platform("linux", cpu, max(OLDEST_GLIBC, *versions))


def elf_needs(binary: bytes) -> Iterator[tuple[int, str]]:
    """The libraries and symbol versions that the loader must find, each with its section type."""
    (table,) = struct.unpack_from("<Q", binary, 40)
    size, count = struct.unpack_from("<HH", binary, 58)
    sections = [struct.unpack_from("<4xI16xQQII", binary, table + n * size) for n in range(count)]
    for kind, start, length, link, entries in sections:
        names = []
        if kind == SHT_DYNAMIC:
            pairs = struct.iter_unpack("<qQ", binary[start : start + length])
            names = [value for tag, value in pairs if tag == DT_NEEDED]
        elif kind == SHT_GNU_VERNEED:
            names = list(version_names(binary, start, entries))
        for name in names:
            text = sections[link][1] + name
            yield kind, binary[text : binary.index(0, text)].decode()


def version_names(binary: bytes, library: int, libraries: int) -> Iterator[int]:
    """Walks the list of libraries and each one's list of versions. Yields offsets of strings."""
    for _ in range(libraries):
        count, first, next_library = struct.unpack_from("<2xH4xII", binary, library)
        version = library + first
        for _ in range(count):
            name, next_version = struct.unpack_from("<8xII", binary, version)
            yield name
            version += next_version
        library += next_library


def macos_platform(binary: bytes) -> Platform:
    processor, commands = struct.unpack_from("<4xI8xI", binary)
    start = 32
    for _ in range(commands):
        command, size = struct.unpack_from("<II", binary, start)
        if command in MINIMUM_OFFSETS:
            minor, major = struct.unpack_from("<xBH", binary, start + MINIMUM_OFFSETS[command])
            return Platform("darwin", MACH_O_PROCESSORS[processor], (major, minor))
        start += size
    raise PackError("it does not say which macOS it needs")
