"""Runs each cmocka program, so that one report covers every test."""
import subprocess

import pytest

from harness import BUILD, SOURCE


@pytest.mark.parametrize("name", sorted(p.stem for p in (SOURCE / "tests/unit").glob("*.c")))
def test_unit(name):
    program = BUILD / "tests/unit" / name
    assert program.exists(), "not built: install libcmocka-dev, configure again, run make check"
    result = subprocess.run([program], cwd=SOURCE, capture_output=True, text=True,
                            errors="replace", timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
