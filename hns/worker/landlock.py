"""Which files a worker may open. See the kernel's Documentation/userspace-api/landlock.rst."""

import os
import stat
import struct
from collections.abc import Iterable

from hns.worker.kernel import syscall

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # the same on every architecture
ASK_VERSION = 1
PATH_BENEATH = 1
WRITE_FILE, READ_FILE, READ_DIR, TRUNCATE = 1 << 1, 1 << 2, 1 << 3, 1 << 14

# How many file rights each ABI knows. All are denied unless granted.
FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15, 5: 16, 6: 16}
TCP_SINCE, SCOPES_SINCE = 4, 6
NEWEST_ABI = max(FILE_RIGHTS)


def kernel_abi() -> int:
    """The kernel's version of Landlock, or 0 when it has none."""
    try:
        return syscall(CREATE_RULESET, None, 0, ASK_VERSION)
    except OSError:
        return 0


def restrict(abi: int, *, read: Iterable[str], unlisted: Iterable[str], write: Iterable[str]) -> None:
    """Deny this process every file but these, for good. A readable folder is readable to any depth."""
    handled = (1 << FILE_RIGHTS[abi]) - 1
    tcp = 0b11 if abi >= TCP_SINCE else 0  # bind, connect
    scopes = 0b11 if abi >= SCOPES_SINCE else 0  # abstract unix sockets, signals
    attributes = struct.pack("=QQQ", handled, tcp, scopes)
    ruleset = syscall(CREATE_RULESET, attributes, len(attributes), 0)
    try:
        for path in read:
            _allow(ruleset, path, READ_FILE, if_folder=READ_DIR)
        for path in unlisted:
            _allow(ruleset, path, READ_FILE)
        for path in write:
            _allow(ruleset, path, (READ_FILE | WRITE_FILE | TRUNCATE) & handled)
        syscall(RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int, *, if_folder: int = 0) -> None:
    descriptor = os.open(path, os.O_PATH)
    try:
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            rights |= if_folder
        syscall(ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
    finally:
        os.close(descriptor)
