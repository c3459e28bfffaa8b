"""Where user namespaces are refused, as in a default container, the other walls still work."""
from pathlib import Path

import pytest

import servers
from harness import DECOY, SOURCE, finish

certificates, site = servers.certificates, servers.site

# The limit is set inside a namespace of the test's own, so the machine's is untouched.
REFUSING = ["unshare", "-Ur", "sh", "-c",
            'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"', "-"]


@pytest.fixture
def start(user_box):
    def spawn(script, *flags):
        return user_box.spawn(*REFUSING, user_box.program, "exec", "--without", "namespaces",
                              *flags, "--", "bash", "-c", script)
    assert user_box.bare(*REFUSING, user_box.program, "exec", "--", "true").returncode == 125
    return spawn


def test_landlock_and_seccomp_hold_without_the_tracer(user_box, start):
    result = finish(start("echo fine > note; cat note ~/.ssh/id_ed25519; "
                          "grep Seccomp: /proc/self/status", "--without", "verdicts"))
    assert result.stdout == "fine\nSeccomp:\t2\n"
    assert "Permission denied" in result.stderr


@pytest.mark.parametrize("verb, output", [("approve", DECOY + "\n"), ("deny", "")])
def test_an_answer_takes_effect(user_box, start, verb, output):
    run = start("cat ~/.ssh/id_ed25519", "--ask", "wait")
    user_box.answer(verb)
    assert finish(run).stdout == output
    assert [row["decided_by"] for row in user_box.events(target=user_box.key)] == ["human"]


def test_the_broker_is_the_one_way_out(start, site):
    granted, other = site.serve(), site.serve()
    result = finish(start(f"""
        curl -fso /dev/null http://api.test:{granted.port}/ && echo granted
        curl -fso /dev/null http://api.test:{other.port}/ && echo other
        echo > /dev/tcp/127.0.0.1/{other.port} && echo direct""", *site.allowing(granted)))
    assert result.stdout == "granted\n", result.stderr
    assert granted.seen and not other.seen


def test_the_apparmor_profile_parses(user_box):
    if not Path("/etc/apparmor.d/abi/4.0").exists():
        pytest.skip("AppArmor 4 is not installed")
    template = (SOURCE / "packaging/apparmor/ppsup.in").read_text()
    result = user_box.bare("/usr/sbin/apparmor_parser", "--skip-kernel-load", "--skip-cache",
                           input=template.replace("@bindir@", "/usr/bin"))
    assert result.returncode == 0, result.stderr
