"""Runs each cmocka program of this folder."""
import subprocess
from pathlib import Path

import pytest

from support import PATIENCE, built


@pytest.mark.parametrize("name", sorted(path.stem for path in Path(__file__).parent.glob("*.c")))
def test_unit(name, tmp_path):
    done = subprocess.run([built(f"unit/{name}")], cwd=tmp_path, capture_output=True, text=True, errors="replace",
                          timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
