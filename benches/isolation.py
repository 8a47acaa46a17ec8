"""Cuts this process off from the network, and makes it the parent of its orphaned descendants."""

import contextlib
import ctypes
import fcntl
import os
import resource
import socket
import struct
import sys
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
PR_SET_CHILD_SUBREAPER = 36
SIOCSIFFLAGS, UP_AND_RUNNING = 0x8914, 0x41


def enter() -> None:
    """From here on, this process and its children have only loopback."""
    libc = ctypes.CDLL(None, use_errno=True)
    user, group = os.getuid(), os.getgid()
    if libc.unshare(CLONE_NEWNET | (CLONE_NEWUSER if user else 0)) != 0:
        sys.exit(f"error: no network namespace can be made: {os.strerror(ctypes.get_errno())}")
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", UP_AND_RUNNING))
    if libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        sys.exit(f"error: orphans cannot be counted: {os.strerror(ctypes.get_errno())}")


def cpu_of_descendants() -> float:
    """Waits for every descendant, and returns the user and system seconds of all of them so far.

    A process that is waited for adds its time to its parent's. Since `enter`, that includes each
    process that outlives its parent, such as Karajan's reaper.
    """
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
