#!/usr/bin/python3
"""Fills a scratch audit log through the real writer, and times what grows with it.

usage: bench/audit.py BUILD [ROWS]      after `make ppsup bench/audit_load` in BUILD
"""
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

RUNS = 10


class Log:
    def __init__(self, build: Path, home: Path) -> None:
        self.build = build
        self.env = {"HOME": str(home)}
        self.file = home / ".local/state/ppsup/audit.db"
        settings = home / ".config/ppsup/audit.yaml"
        settings.parent.mkdir(parents=True)
        settings.write_text("version: 1\nmax_size: 1T\n")

    def run(self, program: str, *arguments: str) -> bytes:
        return subprocess.run([self.build / program, *arguments], env=self.env, check=True,
                              stdout=subprocess.PIPE).stdout

    def load(self, events: int) -> Any:
        return json.loads(self.run("bench/audit_load", str(events)))

    def time_query(self, *filters: str) -> None:
        times = []
        for _ in range(3):
            start = time.perf_counter()
            output = self.run("ppsup", "log", "--json", *filters)
            times.append(time.perf_counter() - start)
        print(f"{statistics.median(times) * 1000:7.1f} ms {len(output.splitlines()):6} rows  "
              + " ".join(filters))


def compare_short_runs(empty: Log, full: Log) -> None:
    pairs = [(empty.load(2)["total_us"], full.load(2)["total_us"]) for _ in range(100)]
    small, large = (statistics.median(times) / 1000 for times in zip(*pairs))
    print(f"a run of two events: {small:.2f} ms in a new log, {large:.2f} ms in this one "
          f"({large / small:.2f}x)")


def measure(empty: Log, full: Log, rows: int) -> None:
    loads = [full.load(rows // RUNS) for _ in range(RUNS)]
    rates = [rows / RUNS / load["total_us"] * 1e6 for load in loads]
    print(f"events a second: {statistics.harmonic_mean(rates):,.0f} overall, {rates[0]:,.0f} in "
          f"the first tenth, {rates[-1]:,.0f} in the last")
    print(f"peak memory: {loads[0]['peak_kib'] / 1024:.0f} MiB in the first tenth, "
          f"{loads[-1]['peak_kib'] / 1024:.0f} MiB in the last")
    print(f"file: {full.file.stat().st_size / rows:.0f} bytes a row")

    run, workspace = loads[RUNS // 2]["run"], loads[RUNS // 2]["workspace"]
    moment = json.loads(full.run("ppsup", "log", "--json", "--sql",
                                 f"SELECT time FROM events WHERE id = {rows // 2}"))["time"]
    full.time_query("--last", "100")
    full.time_query("--verdict", "deny")
    full.time_query("--run", run, "--verdict", "deny")
    full.time_query("--run", run, "--op", "connect")
    full.time_query("--run", run, "--op", "write", "--last", "100")
    full.time_query("--decided-by", "unattended")
    full.time_query("--host", "host3.example.com")
    full.time_query("--since", moment, "--until", moment)
    full.time_query("--path", f"{workspace}/src/part7/*5.c")
    full.time_query("--path", "**/id_ed25519")
    compare_short_runs(empty, full)


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(dir=build) as scratch:
        measure(Log(build, Path(scratch, "empty")), Log(build, Path(scratch, "full")),
                int(sys.argv[2]) if len(sys.argv) == 3 else 10_000_000)


if __name__ == "__main__":
    main()
