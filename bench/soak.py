"""Keeps one run busy with execs, changes and refusals. Memory must stay flat, and the log whole."""
import argparse
import os
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

EXECS_A_ROUND = 1000
ROUND = f"""
while read; do
    for ((i = 0; i < {EXECS_A_ROUND}; i++)); do
        /bin/true; echo > /tmp/file$i; read < .env
    done 2> /dev/null
    echo
done"""


def usage(pid: int) -> str:
    kilobytes = int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0])
    return f"{kilobytes / 1024:.1f} MB, {len(os.listdir(f'/proc/{pid}/fd'))} descriptors"


def soak(ppsup: Path, home: Path, seconds: float, least_rounds: int) -> int:
    workspace = home / "project"
    workspace.mkdir()
    (workspace / ".env").write_text("a decoy\n")
    end = time.monotonic() + seconds
    rounds = 0
    with subprocess.Popen([ppsup, "exec", "--quiet", "--ask", "deny", "--", "bash", "-c", ROUND],
                          cwd=workspace, env={"HOME": str(home), "PATH": "/usr/bin:/bin"},
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        assert run.stdin and run.stdout
        while rounds < least_rounds or time.monotonic() < end:
            print(file=run.stdin, flush=True)
            assert run.stdout.readline(), "the run ended early"
            rounds += 1
            if rounds % 10 == 0:
                print(f"{rounds * EXECS_A_ROUND:8} execs: {usage(run.pid)}", flush=True)
    return rounds * EXECS_A_ROUND


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ppsup", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--execs", type=int, default=100000, help="at least this many")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        made = soak(options.ppsup.resolve(), Path(home), options.minutes * 60,
                    options.execs // EXECS_A_ROUND)
        log = sqlite3.connect(Path(home) / ".local/state/ppsup/audit.db")
        for name in ("%/true", "/tmp/file%", "%/.env"):
            [(logged,)] = log.execute("SELECT sum(count) FROM events WHERE target LIKE ?", [name])
            print(f"{name:12} {logged} logged of {made}")


if __name__ == "__main__":
    main()
