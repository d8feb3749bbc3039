"""Work on a reply that may not end by itself, done in a process that can be stopped."""

import logging
import subprocess
import sys
from pathlib import Path

logger = logging.getLogger(__name__)


def run(program: str, *options: str, content: bytes, seconds: float) -> bytes | None:
    """What one of this package's programs writes, or None if it fails. Raises TimeoutError."""
    # -P keeps the program's folder, whose `requests` is not the library, out of its imports.
    command = [sys.executable, "-P", str(Path(__file__).with_name(f"{program}.py")), *options]
    try:
        done = subprocess.run(command, input=content, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    if done.returncode:
        # The error's name alone: the rest may quote the reply.
        error = done.stderr.strip().rpartition(b"\n")[2].partition(b":")[0][:100]
        logger.warning("%s ended with status %s: %r", program, done.returncode, error)
        return None
    return done.stdout
