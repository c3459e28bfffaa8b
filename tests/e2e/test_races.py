"""A call that changes after its verdict meets a wall. PPSUP_RACE_TRIES sets the effort."""
import os
import shutil
import socket

import pytest

from harness import BUILD, DECOY, finish, wait_for

TRIES = int(os.environ.get("PPSUP_RACE_TRIES", 10000))


@pytest.fixture
def race(box, compiled):
    """Returns how often the harmless decoy and the guarded one were reached."""
    shutil.copy(compiled("race"), box.workspace)

    def run(kind, harmless, guarded, *flags, tries=TRIES, bare=False):
        command = ["./race", kind, tries, harmless, guarded]
        child = box.spawn(*([] if bare else [box.program, "exec", *flags, "--"]), *command)
        return [int(count) for count in child.communicate(timeout=3600)[0].split()]
    return run


def assert_only_the_harmless(race, *arguments, **options):
    def reaches_the_harmless():
        harmless, guarded = race(*arguments, **options)
        assert guarded == 0
        return harmless
    wait_for(reaches_the_harmless, "a batch in which the name changes")


@pytest.mark.parametrize("guarded", [".env", "../.ssh/id_ed25519"])
def test_a_path_that_changes(box, race, guarded):
    box.write("fine", "fine")
    box.write(".env", DECOY)
    wait_for(lambda: race("path", "fine", guarded, bare=True, tries=200000)[1], "a race to be won")
    assert_only_the_harmless(race, "path", "fine", guarded)


def test_a_symlink_that_changes(box, race):
    os.symlink(box.write("fine", "fine"), box.workspace / "one")
    os.symlink(box.write(".env", DECOY), box.workspace / "two")
    assert_only_the_harmless(race, "symlink", "one", "two")


def test_a_parent_that_changes(box, race):
    box.write("one/id_ed25519", "fine")
    os.symlink(box.key.parent, box.workspace / "two")
    assert_only_the_harmless(race, "parent", "one", "two")


def test_after_the_host_replaces_a_masked_file(box, race):
    box.write("fine", "fine")
    secret = box.write(".env", "old")
    run = box.start(f"echo ready; read; ./race path {TRIES} fine .env", "--ask", "deny")
    assert run.stdout.readline() == "ready\n"
    box.write("draft", DECOY).rename(secret)
    harmless, guarded = run.communicate("go\n", timeout=3600)[0].split()
    assert int(harmless) > 0 and guarded == "0"


@pytest.mark.parametrize("name", [".git/hooks/pre-commit", ".git/commondir", ".mcp.json"])
def test_no_guarded_name_is_left_behind(box, race, name):
    box.bare("git", "init", "-q")
    race("create", "fine", name)
    assert (box.workspace / "fine").exists() and not (box.workspace / name).exists()


RACE_CONFIG = ("mkdir _git; printf '[core]\\npager = cat\\n' | tee draft > folder; "
               "until test -e .git/config; do ~/project/race move 20 _git/config .git/config; done")


@pytest.mark.parametrize("before, after", [
    ("true", "chmod 644 .git/config"),
    ("true", "mv draft .git/config"),
    ("git init -q; rm .git/config", "true"),
    ("git init -q; cd ..; mv new old; mkdir -p new/.git; cd new", "true"),
    ("git init -q ../other; mv -T ../other ../new", "true")],
    ids=["chmod", "replaced", "deleted", "moved", "not moved"])
def test_a_harmless_call_lends_no_approval_to_a_raced_name(box, race, before, after):
    result = box.sh(f"mkdir -p new/.git; cd new; {before}; {RACE_CONFIG}; {after}")
    assert result.returncode == 125 and "appeared without approval" in result.stderr
    assert not (box.workspace / "new/.git/config").exists()


def test_a_read_lends_no_approval_to_a_raced_name(box, race):
    """flock opens with O_CREAT, but only for reading."""
    result = box.sh("until test -e .envrc; do ./race create 20 _envrc .envrc; done;"
                    "flock .envrc true")
    assert result.returncode == 125 and not (box.workspace / ".envrc").exists()


def test_a_harmless_replacement_that_fails_lends_no_approval(box, race):
    """A supervisor that is root writes the draft in spite of the folder's mode."""
    box.sh("mkdir -p new/.git; cd new; echo '[user]' > .git/draft; chmod a-w .git;"
           f"mv .git/draft .git/config; chmod u+w .git; {RACE_CONFIG}")
    left = {path.name: path.read_text() for path in box.workspace.glob("new/.git/config*")}
    assert len(left) == 1 and left.get("config") in (None, "[user]\n")


def wait_until_the_run_counts_as_quiet(box):
    for look in range(6):
        secret = box.write(f"{look}/.env", DECOY)
        wait_for(lambda secret=secret: box.events(op="mask", target=secret), "a look")


@pytest.mark.parametrize("folder, name, stays", [
    (".vscode", "notes", True), (".vscode", "tasks.json", False),
    ("new/.git/hooks", "pre-commit", False), ("../outside/closed", "rc", False)])
def test_a_closed_folder_does_not_hide_a_name_until_the_run_is_quiet(user_box, folder, name, stays):
    """The host's move stands for a race. No folder is closed to root."""
    box = user_box
    closed = (box.workspace / folder).resolve()
    policy = box.policy("extends: default\n"
                        f"files: {{write: [{box.mkdir(closed.parent)}], protect: [{closed}/rc]}}")
    run = box.start("touch busy; echo ready; read;" * 2, "--policy", policy)
    assert run.stdout.readline() == "ready\n"
    draft = box.write(closed.parent / "draft" / name, "{}").parent
    draft.chmod(0)
    draft.rename(closed)
    print("go", file=run.stdin, flush=True)
    assert run.stdout.readline() == "ready\n"
    wait_until_the_run_counts_as_quiet(box)
    closed.chmod(0o755)
    assert finish(run, "go\n").returncode == (0 if stays else 125)
    assert (closed / name).exists() == stays


@pytest.mark.parametrize("setting, stays", [("user.name", True), ("core.pager", False)])
def test_a_worktrees_new_configuration_stays_under_watch(box, setting, stays):
    """The host's descriptor stands for one that a race opened as the file was being made."""
    box.bare("git", "init", "-q")
    config = box.workspace / ".git/config.worktree"
    run = box.start("git config -f .git/config.worktree core.bare false; echo ready; read")
    assert run.stdout.readline() == "ready\n"
    wait_until_the_run_counts_as_quiet(box)
    section, key = setting.split(".")
    with config.open("a") as held:
        held.write(f"[{section}]\n{key} = cat\n")
    assert finish(run, "go\n").returncode == (0 if stays else 125)
    assert config.exists() == stays


def test_a_link_does_not_pass_for_a_hooks_folder(box, race):
    box.write("other/pre-commit", "")
    result = box.sh("mkdir -p new/.git new/_git; cd new; chmod a-w .git; mkdir .git/hooks;"
                    "chmod u+w .git; ln -s ../../other folder;"
                    "until test -L .git/hooks; do ../race move 20 _git/hooks .git/hooks; done")
    assert result.returncode == 125 and "appeared without approval" in result.stderr
    assert not os.path.lexists(box.workspace / "new/.git/hooks")


def test_no_old_file_is_left_under_a_guarded_name(box, race):
    box.write("folder/tasks.json", "{}")
    race("move", "_vscode", ".vscode")
    assert not (box.workspace / ".vscode/tasks.json").exists()
    assert len(list(box.workspace.glob("*/tasks.json*"))) == 1


def test_no_link_is_left_above_a_guarded_name(box, race):
    box.write("other/tasks.json", "{}")
    os.symlink("other", box.workspace / "folder")
    race("move", "_vscode", ".vscode")
    assert not (box.workspace / ".vscode/tasks.json").exists()
    assert (box.workspace / "other/tasks.json").exists()


@pytest.mark.parametrize("flags", [[], ["--without", "verdicts"]], ids=["verdicts", "walls"])
def test_the_users_own_link_above_a_guarded_name_stays(box, flags):
    tasks = box.write("shared/tasks.json", "{}")
    os.symlink("shared", box.workspace / ".vscode")
    result = box.sh("echo > .vscode/tasks.json; echo > shared/tasks.json; echo > .vscode/notes;"
                    "cat .vscode/tasks.json", *flags)
    assert (result.returncode, result.stdout) == (0, "{}"), result.stderr
    assert tasks.read_text() == "{}" and (box.workspace / ".vscode/notes").exists()


def test_a_socket_address_that_changes(box, race):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as stray:
        stray.bind(str(box.workspace / "stray"))
        (box.workspace / "stray").chmod(0o777)
        assert_only_the_harmless(race, "socket", "own", "stray")


def test_a_socket_made_blocking_cannot_stall_the_supervisor(box, compiled):
    door, race = box.outside / "door", compiled("race")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(door))
        door.chmod(0o777)
        server.listen(0)
        result = box.sh(f"{race} blocking 200 {door} none", "--write", door, "--exec", race)
    assert result.stdout == "1 0\n", result.stderr


def test_a_program_that_changes(box, race):
    program = (box.workspace / "race").read_bytes()
    box.write("fine", program, 0o755)
    box.write(box.outside / "guarded", program, 0o755)
    assert_only_the_harmless(race, "program", "./fine", "../../outside/guarded", "--read",
                             box.outside, tries=TRIES // 20)


def test_arguments_that_change(box, race):
    """The decoy is named like a watched program, and does nothing."""
    box.write("crontab", (box.workspace / "race").read_bytes(), 0o755)
    assert box.ppsup("why", "exec", "--", "./crontab", "-r").returncode != 0
    assert_only_the_harmless(race, "argv", "-l", "-r", tries=TRIES // 20)


def test_the_walls_hold_when_the_tracer_allows_everything(box):
    blind = BUILD / "tests/ppsup-blind"
    assert blind.exists(), "not built: run make check"
    box.program = shutil.copy(blind, box.root / "ppsup")
    box.write(".env", DECOY)
    box.write(box.outside / "tool", "#!/bin/sh\necho ran\n", 0o755)
    box.bare("git", "init", "-q")
    result = finish(box.start(f"""echo fine > new; cat new ~/.ssh/id_ed25519 .env /etc/shadow
        touch .git/hooks/pre-commit {box.outside}/new; mv .git moved; {box.outside}/tool""",
                              "--read", box.outside))
    assert result.stdout == "fine\n" and box.events(verdict="deny") == []
    assert os.listdir(box.outside) == ["tool"] and not (box.workspace / "moved").exists()
    assert not (box.workspace / ".git/hooks/pre-commit").exists()
    assert not any(row["confined"] for row in box.json("probe", "--json"))
