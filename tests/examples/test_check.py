import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("name", ["sejours", "fournisseurs", "imprimerie"])
def test_the_example_passes_its_own_examples_in_the_sandbox(name, tmp_path):
    command = [Path(sys.executable).with_name("hns"), "check", EXAMPLES / name]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"HNS_HOME": str(tmp_path)})
    assert done.returncode == 0, done.stderr
