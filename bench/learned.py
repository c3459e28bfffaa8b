#!/usr/bin/python3
"""How small learned policies are. Usage: learned.py PPSUP, from a folder outside /tmp."""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HELLO = Path(__file__).resolve().parents[1] / "tests/programs/learn_hello.c"
PYTHON = "/usr/bin/python3"
PROGRAMS = {
    "static C Hello World": ["./hello"],
    "Python Hello World": [PYTHON, "-c", "print('Hello, world')"],
    "pytest on one test": [PYTHON, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"],
    "mypy on one file": [PYTHON, "-m", "mypy", "--cache-dir=/dev/null", "test_one.py"],
    "cc hello.c": ["cc", "-o", "/tmp/hello", "hello.c"],
}


def measure(ppsup: Path, home: Path, command: list[str], *flags: str) -> str:
    def run(*argv: str) -> bytes:
        return subprocess.run([ppsup, *argv], cwd=home / "work", check=True, capture_output=True,
                              env={"HOME": str(home), "PATH": "/usr/bin:/bin",
                                   "LANG": "C.UTF-8"}).stdout

    policy = home / "policy.yaml"
    run("learn", "-o", str(policy), *flags, "--", *command)
    run("exec", "--policy", str(policy), "--", *command)
    size = json.loads(run("policy", "size", "--json", str(policy)))
    lines = len(policy.read_text().splitlines())
    return (f"{size['files']:6} files {size['bytes'] / 2**20:6.1f} MiB "
            f"{size['syscalls']:3} calls {lines:5} lines")


def main() -> None:
    ppsup = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(dir=os.getcwd()) as folder:
        home = Path(folder)
        work = home / "work"
        work.mkdir()
        (work / "hello.c").write_text(HELLO.read_text())
        (work / "test_one.py").write_text("def test_one() -> None:\n    assert 1 + 1 == 2\n")
        subprocess.run(["cc", "-static", "-o", work / "hello", HELLO], check=True)
        for name, command in PROGRAMS.items():
            print(f"{name:22}{measure(ppsup, home, command)}; collapsed:"
                  f"{measure(ppsup, home, command, '--collapse')}")


if __name__ == "__main__":
    main()
