"""Runs other projects' tests bare and under `ppsup exec`, and lists those that differ.

Start it through scripts/loopback-only. Each suite runs as an ordinary user in a scratch folder,
and in a pid namespace of its own, since stress-ng signals processes that it did not start.
"""
import argparse
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

Results = dict[str, str]  # a test's name, and "" if it passed or else why not
Run = Callable[[list[str]], subprocess.CompletedProcess[str]]
UID = os.geteuid() or 54321
CPYTHON = "test_os test_posix test_subprocess test_signal test_socket test_asyncio".split()
STRESSORS = {
    "stress-files": "access chdir chmod chown copy-file dentry dir dirdeep dirmany dnotify dup "
                    "fallocate fcntl filename flock getdent hdd inotify io lease link lockf "
                    "lockofd mknod open rename seek symlink sync-file touch utime xattr",
    "stress-processes": "clone daemon exec exit-group fork nice pidfd pipe prctl pthread pty "
                        "session vfork wait zombie",
    "stress-signals": "alarm itimer kill sigabrt sigchld sigfd sigfpe sigio signal signest "
                      "sigpending sigpipe sigq sigrt sigsegv sigsuspend sigtrap timer",
}


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][:160]


def cpython(suite: str, run: Run, workspace: Path) -> Results:
    # A network namespace does not hold VSOCK in, and without UDP-Lite the runner itself fails.
    result = run(["/usr/bin/python3", "-m", "test", "--timeout", "900", "--ignore", "*VSOCK*",
                  "--ignore", "*UDPLITE*", "--junit-xml", "results.xml", suite])
    report = workspace / "results.xml"
    cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    if not cases:
        raise SystemExit(f"{suite} gave no results:\n{result.stdout}{result.stderr}")
    results: Results = {}
    for case in cases:
        faults = [f"{child.tag}: {last_line(child.get('message') or child.text or '')}"
                  for child in case if child.tag in ("skipped", "failure", "error")]
        results[case.get("name", suite)] = "; ".join(faults)
    return results


def stress(suite: str, run: Run, _workspace: Path) -> Results:
    results: Results = {}
    for name in STRESSORS[suite].split():
        result = run(["stress-ng", f"--{name}", "1", "--timeout", "1", "--verify",
                      "--hdd-bytes", "8M", "--fallocate-bytes", "8M", "--sync-file-bytes", "8M",
                      "--zombie-max", "500"])
        faults = [line for line in (result.stdout + result.stderr).splitlines()
                  if " fail: " in line or "skipp" in line]
        results[name] = (f"status {result.returncode}: {last_line(''.join(faults[:1]))}"
                         if result.returncode or faults else "")
    return results


def run_suite(suite: str, prefix: list[str], root: Path) -> Results:
    home = Path(tempfile.mkdtemp(dir=root))
    workspace = home / "project"
    workspace.mkdir()
    for folder in (home, workspace):
        os.chown(folder, UID, -1)
    alone = ["unshare", "--pid", "--ipc", "--mount-proc", "--kill-child"]
    if os.geteuid() == 0:
        alone += ["setpriv", f"--reuid={UID}", f"--regid={UID}", "--clear-groups"]
    else:
        alone += ["--map-current-user"]

    def run(command: list[str]) -> subprocess.CompletedProcess[str]:
        # The shell stays as pid 1, to which signals mean something else.
        return subprocess.run([*alone, "sh", "-c", '"$@"; exit', "sh", *prefix, *command],
                              env={"HOME": str(home), "TMPDIR": str(home),
                                   "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"},
                              cwd=workspace, stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, errors="replace", check=False)
    return (stress if suite in STRESSORS else cpython)(suite, run, workspace)


def compare(suite: str, root: Path) -> tuple[int, int]:
    prefixes: list[list[str]] = [[], [str(root / "ppsup"), "exec", "--"]]
    with ThreadPoolExecutor() as pool:
        bare, supervised = pool.map(lambda prefix: run_suite(suite, prefix, root), prefixes)
    passing = [name for name, fault in bare.items() if not fault]
    lost = [name for name in passing if supervised.get(name) != ""]
    print(f"{suite}: {len(passing) - len(lost)} of the {len(passing)} that pass bare")
    for name in lost:
        print(f"  {name}: {supervised.get(name, 'no result')}")
    print(end="", flush=True)
    return len(passing) - len(lost), len(passing)


def main() -> None:
    suites = [*CPYTHON, *STRESSORS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--dir", default="/var/lib", help="where to work; not under /tmp")
    parser.add_argument("suites", nargs="*",
                        help=f"default: {' '.join(suites)}; or any other of CPython's")
    options = parser.parse_args()
    if not all(name in STRESSORS or name.startswith("test_") for name in options.suites):
        parser.error("an unknown suite")
    if len(Path("/proc/net/route").read_text().splitlines()) > 1:
        parser.error("start this through scripts/loopback-only")
    with tempfile.TemporaryDirectory(prefix="ppsup-suites-", dir=options.dir) as root:
        os.chmod(root, 0o755)
        shutil.copy(options.build / "ppsup", root)
        counts = [compare(suite, Path(root)) for suite in options.suites or suites]
    kept, passing = map(sum, zip(*counts))
    print(f"in all: {kept} of {passing} ({kept / max(passing, 1):.2%})")


if __name__ == "__main__":
    main()
