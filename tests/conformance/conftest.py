import subprocess
from pathlib import Path

import pytest

from tests.support.programs import require


@pytest.fixture
def start_node(tmp_path):
    """Start a script of this folder, with a home of its own and no browser to open."""
    started = []

    def start(*arguments):
        variables = {"PATH": str(Path(require("node")).parent), "HOME": str(tmp_path), "BROWSER": "/bin/true"}
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        # Reading from it would otherwise wait for ever.
        command = [require("timeout"), "200", require("node"), *arguments]
        started.append(subprocess.Popen(command, cwd=Path(__file__).parent, env=variables, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.terminate()
        process.communicate()
