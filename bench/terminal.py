#!/usr/bin/python3
"""What the terminal relay and an open console cost a run, as ratios.

usage: bench/terminal.py PPSUP
"""
import os
import pty
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

ROUNDS = 5
OUTPUT = ["seq", "1000000"]
WRITES = ["bash", "-c", "for i in {1..5000}; do : >/tmp/$i; done"]


@contextmanager
def on_terminal(argv: list[str], home: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """Starts a program on a terminal whose output is read and thrown away."""
    master, slave = pty.openpty()

    def drain() -> None:
        with suppress(OSError):
            while os.read(master, 65536):
                pass

    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "TERM": "xterm"}
    reader = threading.Thread(target=drain)
    reader.start()
    with subprocess.Popen(argv, stdin=slave, stdout=slave, stderr=slave, env=env,
                          cwd=home / "project", start_new_session=True) as child:
        os.close(slave)
        yield child
    reader.join()
    os.close(master)


def seconds(argv: list[str], home: Path) -> float:
    start = time.monotonic()
    with on_terminal(argv, home) as child:
        if child.wait() != 0:
            sys.exit(f"failed: {argv}")
    return time.monotonic() - start


def seconds_watched(argv: list[str], home: Path) -> float:
    with on_terminal([argv[0], "console"], home) as console:
        try:
            return seconds(argv, home)
        finally:
            console.terminate()


def report(name: str, pairs: list[tuple[float, float]]) -> None:
    base, measured = (statistics.median(column) for column in zip(*pairs))
    print(f"{name:<44} {base:6.3f} s {measured:6.3f} s {measured / base:5.2f}")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    run = [os.path.abspath(sys.argv[1]), "exec", "--"]
    with tempfile.TemporaryDirectory(prefix="ppsup-bench-") as name:
        home = Path(name)
        (home / "project").mkdir()
        report("a million lines: bare, relayed",
               [(seconds(OUTPUT, home), seconds(run + OUTPUT, home)) for _ in range(ROUNDS)])
        report("5,000 logged writes: unwatched, in a console",
               [(seconds(run + WRITES, home), seconds_watched(run + WRITES, home))
                for _ in range(ROUNDS)])


if __name__ == "__main__":
    main()
