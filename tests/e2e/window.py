"""A terminal to type into and look at: a private tmux server with one shell in it."""
import time

import pytest

from harness import wait_for

PROMPT = "outer$"
SETTLE = 0.7  # the console refuses answers for 0.6 s after its selection moves by itself


class Window:
    def __init__(self, box, name="tmux", size=(80, 24)):
        self.box = box
        self.socket = box.root / name
        env = {"PATH": f"{box.program.parent}:{box.env['PATH']}", "SHELL": "/bin/sh"}
        self.server = box.spawn("tmux", "-u", "-f", "/dev/null", "-S", self.socket, "-D", env=env)
        wait_for(lambda: self.socket.exists() and
                 box.bare("tmux", "-N", "-S", self.socket, "set", "-g", "status", "off")
                 .returncode == 0, "tmux")
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "-c", box.workspace,
                  "env", f"PATH={env['PATH']}", f"PS1={PROMPT} ", "HISTFILE=",
                  "bash", "--norc", "--noprofile")
        self.prompt()

    def tmux(self, *argv):
        result = self.box.bare("tmux", "-u", "-N", "-S", self.socket, *argv)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def show(self, variable):
        return self.tmux("display-message", "-p", "#{" + variable + "}").strip()

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def enter(self, line):
        self.tmux("send-keys", "-l", "--", line + "\r")

    def until(self, condition, what):
        def look():
            self.seen = self.screen()
            return condition(self.seen)
        try:
            wait_for(look, what)
        except AssertionError:
            pytest.fail(f"gave up waiting for {what!r} on:\n{self.seen}")
        return self.seen

    def expect(self, *texts):
        return self.until(lambda screen: all(text in screen for text in texts), texts)

    def expect_line(self, line):
        """Unlike expect(), this is not satisfied by the echo of a command."""
        return self.until(lambda screen: line in screen.splitlines(), line)

    def prompt(self, prompt=PROMPT):
        return self.until(lambda screen: screen.rstrip().endswith(prompt), prompt)

    def answer(self, key):
        time.sleep(SETTLE)
        self.press(key)

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def close(self):
        if self.server.poll() is None:
            self.tmux("kill-server")
