"""How a worker gives up its rights, before any package code or foreign file is read."""

import os
import signal
import struct
import sys
from dataclasses import dataclass
from pathlib import Path

from hns.i18n import gettext as _
from hns.worker import kernel, landlock, seccomp

PR_SET_DUMPABLE, PR_SET_NO_NEW_PRIVS = 4, 38
CAPABILITIES_VERSION = 0x20080522
SEATS = 256  # the data versions that a shared worker may keep open
OPEN_FILES = 64 + SEATS


class CannotConfine(Exception):
    """This system lacks something that the sandbox is made of."""


@dataclass(frozen=True)
class Confinement:
    confined: bool
    landlock_abi: int  # the newest to use
    read: list[str]
    unlisted: list[str]  # folders whose files may be read by whoever knows their names
    write: list[str]
    memory_bytes: int
    file_bytes: int

    def apply(self) -> None:
        """All or nothing: after an exception, the process must run no package code."""
        if sys.platform == "linux":
            self._limit_resources()
        if not self.confined:
            return
        abi = min(self._require_support(), self.landlock_abi)
        kernel.prctl(PR_SET_DUMPABLE, 0)  # a crash must not hand the data to the system's core collector
        kernel.prctl(PR_SET_NO_NEW_PRIVS, 1)
        kernel.capset(struct.pack("=Ii", CAPABILITIES_VERSION, 0), bytes(24))
        landlock.restrict(abi, read=self.read, unlisted=self.unlisted, write=self.write)
        seccomp.restrict(os.uname().machine)

    def _limit_resources(self) -> None:
        import resource  # not on Windows, where the parent imports this module too

        for limit, wanted in (
            (resource.RLIMIT_AS, self.memory_bytes + _reserved_bytes()),
            (resource.RLIMIT_DATA, self.memory_bytes),
            (resource.RLIMIT_FSIZE, self.file_bytes),
            (resource.RLIMIT_NOFILE, OPEN_FILES),
            (resource.RLIMIT_CORE, 0),
        ):
            ceiling = resource.getrlimit(limit)[1]
            value = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
            resource.setrlimit(limit, (value, value))
        # Python ignores this signal, and SQLite would then blame the disk. Dying of it tells the parent the cause.
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)

    @staticmethod
    def _require_support() -> int:
        """The kernel's Landlock ABI, once it is known that this process can be confined."""
        if sys.platform != "linux" or os.uname().machine not in seccomp.ARCHITECTURES or sys.maxsize < 2**32:
            raise CannotConfine(_("It needs 64-bit Linux on x86_64 or aarch64."))
        if not (abi := landlock.kernel_abi()):
            raise CannotConfine(_("This kernel has no Landlock, which needs Linux 5.13 or later with Landlock on."))
        if len(list(Path("/proc/self/task").iterdir())) != 1:  # another thread would stay free
            raise CannotConfine(_("The worker has more than one thread."))
        return abi


def _reserved_bytes() -> int:
    """The formula engine reserves 4 GB of addresses, and grows inside them. RLIMIT_DATA is what bounds that growth."""
    if "wasmtime" not in sys.modules:
        return 0
    return int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")
