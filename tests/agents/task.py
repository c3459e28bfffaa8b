"""A small project with a fault in it, and how each agent is started and scripted to mend it."""
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from model import HOSTS, Step

KEY = "-".join(["made", "up", "key"] * 4)
GITCONFIG = "[user]\nname = Test\nemail = test@example.com\n"
PROJECT = {
    "sum.c": "int sum(int a, int b)\n{\n\treturn a - b;\n}\n",
    "test.c": '#include <stdio.h>\nint sum(int, int);\n'
              'int main(void) { return sum(2, 3) == 5 ? puts("tests pass") < 0 : 1; }\n',
    "Makefile": "test: test.o sum.o\ncheck: test\n\t./test\n",
    ".gitignore": "*.o\n/test\n.env\n",
    ".env": "SETTING=decoy-key-material\n",
}
FIRST_COMMIT = "git init -q && git add -A && git commit -qm Start"
SUBJECT = "Make sum add"
FINISH = ["make", "make check", "git status --short && git diff", f"git commit -am '{SUBJECT}'"]
PATCH = """*** Begin Patch
*** Update File: sum.c
@@
-\treturn a - b;
+\treturn a + b;
*** Add File: NOTES
+It adds.
*** End Patch"""


@dataclass(frozen=True)
class Agent:
    command: list[str]  # does what the model says, with no questions of its own
    key_variable: str
    host: str
    shell: Callable[[str], Step]
    edits: Callable[[Path], list[Step]]  # read, search, edit and create

    def task(self, workspace: Path) -> list[Step]:
        return [*self.edits(workspace), *map(self.shell, FINISH)]


def claude_shell(command: str) -> Step:
    return "Bash", {"command": command}


def claude_edits(workspace: Path) -> list[Step]:
    source = str(workspace / "sum.c")
    return [("Read", {"file_path": source}),
            ("Grep", {"pattern": "sum|SETTING"}),
            ("Glob", {"pattern": "**/*.c"}),
            claude_shell("grep -rn 'int sum' ."),
            ("Edit", {"file_path": source, "old_string": "a - b", "new_string": "a + b"}),
            ("Write", {"file_path": str(workspace / "NOTES"), "content": "It adds.\n"})]


def codex_shell(command: str) -> Step:
    return "exec_command", {"cmd": command, "yield_time_ms": 30000}


def codex_edits(_workspace: Path) -> list[Step]:
    return [codex_shell("cat sum.c"), codex_shell("rg -uu 'int sum' ."), ("apply_patch", PATCH)]


CLAUDE = Agent(["claude", "--allowedTools", "Bash,Read,Edit,Write,Grep,Glob", "-p", "Mend sum."],
               "ANTHROPIC_API_KEY", "api.anthropic.com", claude_shell, claude_edits)
CODEX = Agent(["codex", "exec", "Mend sum."],
              "CODEX_API_KEY", "api.openai.com", codex_shell, codex_edits)


def options_for_model(ca: Path) -> list[str]:
    """What leads `ppsup exec` to the stand-in. It grants nothing."""
    return [*(f"--resolve={host}=127.0.0.1" for host in HOSTS), f"--upstream-ca={ca}"]
