"""The template's life: fork a worker, kill one or tell how one ended, as the server asks.

It is handed pipes and process ids, and nothing else. What a worker is for arrives on the worker's own pipe, so none
inherits a trace of another.
"""

import errno
import os
import signal
import socket
import struct
import sys
from typing import BinaryIO

from hns.worker import kernel
from hns.worker.rehearsal import rehearse

REQUEST, REPLY = struct.Struct("=ci"), struct.Struct("=i")  # an action and a worker's id; a number
FORK, KILL, POLL = b"F", b"K", b"P"
RUNNING = 256  # no exit status is as high
PR_SET_PDEATHSIG = 1


def fork_workers(server: socket.socket) -> tuple[BinaryIO, BinaryIO]:
    """Returns only in a new worker, with its pipes for requests and for replies. The template ends with the server.

    Each worker is forked before it is asked for, and rehearses meanwhile: copying the pages that it will write to is
    a quarter of a start.
    """
    template = os.getpid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # were it ignored, a dead worker's status and id would go at once
    while True:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            if (pid := _fork()) == 0:
                server.close()
                ours.close()
                _die_with(template)
                rehearse()
                return _take_pipes(*_await_pipes(theirs))
            pipes = _await_pipes(server)
            socket.send_fds(ours, [REQUEST.pack(FORK, pid)], pipes)
        for pipe in pipes:
            os.close(pipe)
        server.sendall(REPLY.pack(pid if pid < 0 or _poll(pid) == RUNNING else -errno.ESRCH))


def _await_pipes(server: socket.socket) -> list[int]:
    """Those of the next worker. Other requests are answered meanwhile."""
    while True:
        request, pipes, _flags, _address = socket.recv_fds(server, REQUEST.size, 3)
        if not request:
            os._exit(0)
        action, pid = REQUEST.unpack(request)
        if action == FORK:
            return pipes
        server.sendall(REPLY.pack(_kill(pid) if action == KILL else _poll(pid)))


def _fork() -> int:
    """As `os.fork`, or the error's number, negated: a machine short of memory must not cost the other workers."""
    try:
        return os.fork()
    except OSError as error:
        return -(error.errno or 1)


def _kill(pid: int) -> int:
    """Only a child that has not been waited for is signalled: until then, no other process can be given its id."""
    if (status := _poll(pid)) == RUNNING:
        os.kill(pid, signal.SIGKILL)
    return status


def _poll(pid: int) -> int:
    ended, status = os.waitpid(pid, os.WNOHANG)
    return os.waitstatus_to_exitcode(status) if ended else RUNNING


def _die_with(template: int) -> None:
    if sys.platform == "linux":
        kernel.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != template:  # it died before the line above
        os._exit(1)


def _take_pipes(requests: int, replies: int, output: int) -> tuple[BinaryIO, BinaryIO]:
    """Keep none of the template's session and descriptors. `input` finds nothing, and `print` goes to the log."""
    os.setsid()
    nothing = os.open(os.devnull, os.O_RDONLY)
    for standard, own in enumerate([nothing, output, output]):
        os.dup2(own, standard)
    os.close(nothing)
    os.close(output)
    for pipe in (requests, replies):
        os.set_inheritable(pipe, False)
    sys.stdout = sys.stderr  # line-buffered, so that what was printed before a crash reaches the log
    return os.fdopen(requests, "rb"), os.fdopen(replies, "wb")
