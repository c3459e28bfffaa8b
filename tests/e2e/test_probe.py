"""`ppsup probe` and `ppsup doctor`."""
import pytest

WALLS = ["limits", "namespaces", "network", "root", "user", "landlock", "seccomp", "verdicts"]


def test_nothing_gets_out_though_it_would_without_the_walls(box):
    rows = box.json("probe", "--json")
    assert len(rows) >= 14 and not any(row["confined"] for row in rows)
    # A raw socket takes a capability, and a static ppsup names no linker.
    assert {row["attempt"] for row in rows if not row["bare"]} <= {"raw-socket", "run-linker"}
    secret = next(row for row in rows if row["attempt"] == "read-secret")
    assert secret["without"] == dict.fromkeys(WALLS, False)
    assert not box.state.exists()


def test_the_exit_status_says_whether_anything_got_out(user_box):
    assert user_box.ppsup("probe").returncode == 0
    result = user_box.ppsup("probe", "--without", "root,landlock,verdicts")
    assert result.returncode == 1
    assert next(line for line in result.stdout.splitlines() if "a secret" in line).count("OUT") > 2


def test_doctor_tries_every_wall(box):
    assert [(row["wall"], row["ok"]) for row in box.json("doctor", "--json")] == [
        (wall, True) for wall in WALLS]


@pytest.mark.parametrize("json", [[], ["--json"]])
def test_doctor_gives_the_remedy(user_box, json):
    result = user_box.bare("unshare", "-Ur", "sh", "-c",
                           'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"', "-",
                           user_box.program, "doctor", *json)
    assert result.returncode == 1 and "user.max_user_namespaces" in result.stdout
