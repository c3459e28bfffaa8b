"""Credentials that a run can use and never holds, and inference.local."""
import json
import os
import pty
import subprocess
import termios
from pathlib import Path

import pytest

import servers
from harness import finish
from servers import Greeter, basic, inspected, python, resume, rules

certificates, site = servers.certificates, servers.site

VALUE = "made-up/" + "value+" * 4
PLACEHOLDER = "ppsup-TOKEN-placeholder"
ENV = {"REAL": VALUE}
AUTH = '-H "Authorization: Bearer $TOKEN"'


def holding(box, site, server, source="env:REAL", more=""):
    return [*site.allowing(server), *rules(
        box, f"credentials: [{{env: TOKEN, from: '{source}', hosts: [api.test]{more}}}]\n")]


def assert_never_stored(box):
    for path in box.state.rglob("*"):
        assert not path.is_file() or VALUE.encode() not in path.read_bytes(), path


def test_a_value_reaches_its_own_host_and_no_other(box, site):
    web, plain = site.serve(tls=True), site.serve()
    result = box.sh(f'echo $TOKEN $REAL; curl -sS {AUTH} "{web.url("/?key=$TOKEN")}" '
                    f'{web.url(name="other.test")} {plain.url(name="other.test")}; '
                    f'curl -sS -u me:$TOKEN {web.url()}', *holding(box, site, web),
                    "--allow-host", f"other.test:{web.port}", "--env", "REAL",
                    "--allow-host", f"other.test:{plain.port}", env=ENV)
    assert result.stdout == PLACEHOLDER + "\n" + "hello\n" * 4, result.stderr
    assert [request["headers"]["Authorization"] for request in web.seen + plain.seen] == [
        f"Bearer {VALUE}", f"Bearer {PLACEHOLDER}", basic(f"me:{VALUE}"), f"Bearer {PLACEHOLDER}"]
    assert web.seen[0]["path"] == "/?key=made-up%2F" + "value%2B" * 4
    assert_never_stored(box)


def test_echoes_come_back_as_the_placeholder(box, site):
    web = site.serve(tls=True)
    urls = " ".join(f'"{web.url(f"/{path}?key=$TOKEN")}"'
                    for path in ("echo", "drip", "gzip", "deflate", "opaque"))
    result = box.sh(f"curl -sSi --compressed {AUTH} {urls}; "
                    f"curl -sS --http1.0 -u me:$TOKEN {web.url('/echo')}",
                    *holding(box, site, web), env=ENV)
    assert "made-up" not in result.stdout + result.stderr
    assert result.stdout.count(f'"Authorization": "Bearer {PLACEHOLDER}"') == 5
    assert result.stdout.count(f"?key={PLACEHOLDER}") == 5
    assert f"X-Echo: Bearer {PLACEHOLDER}" in result.stdout
    assert "its encoding could hide a credential" in result.stdout
    assert basic(f"me:{PLACEHOLDER}") in result.stdout


def test_one_login_may_hold_two_values_and_gives_neither_back(user_box, site):
    web = site.serve(tls=True)
    both = ("credentials: [{env: NAME, from: 'env:WHO', hosts: [api.test]}, "
            "{env: TOKEN, from: 'env:REAL', hosts: [api.test]}]\n")
    result = user_box.sh(f"curl -sS -u $NAME:$TOKEN {web.url('/echo')}", *site.allowing(web),
                         *rules(user_box, both), env={**ENV, "WHO": "made-up-name"})
    assert web.seen[0]["headers"]["Authorization"] == basic(f"made-up-name:{VALUE}")
    assert json.loads(result.stdout)["Authorization"] == \
        basic(f"ppsup-NAME-placeholder:{PLACEHOLDER}")


def test_a_websocket_gets_the_value_and_gives_none_back(user_box, site):
    web = site.serve(tls=True)
    result = python(user_box, f"""
import os, socket, ssl
peer = ssl.create_default_context().wrap_socket(
    socket.create_connection(("api.test", {web.port})), server_hostname="api.test")
peer.sendall(b"GET /socket HTTP/1.1\\r\\nHost: api.test\\r\\nConnection: Upgrade\\r\\n"
             b"Upgrade: websocket\\r\\nAuthorization: %s\\r\\n\\r\\n" % os.environb[b"TOKEN"])
replies = peer.makefile("rb")
print(replies.readline().split()[1])
while replies.readline().strip():
    pass
peer.sendall(b"\\x81\\x83\\0\\0\\0\\0hi ")
print(replies.read()[2:])
""", *holding(user_box, site, web), env=ENV)
    assert result.stdout == f"b'101'\nb'hi {PLACEHOLDER}'\n", result.stderr
    assert web.seen[0]["headers"]["Authorization"] == VALUE


def test_git_pushes_with_a_token_that_changes(box, site, tmp_path):
    web = site.serve(tls=True)
    web.root, web.login = tmp_path, f"me:{VALUE}"
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "r.git"], check=True)
    token = box.write(box.outside / "token", VALUE + "\n", 0o600)
    assert box.bare("sh", "-c", "git init -q && git -c user.name=a -c user.email=a@a.test "
                    "commit -q --allow-empty -m one").returncode == 0
    url = web.url("/r.git", name="me:$TOKEN@api.test")
    child = box.start(f"for b in one two three; do git push -q {url} HEAD:refs/heads/$b; "
                      "echo $?; read; done", *holding(box, site, web, f"file:{token}"))
    assert child.stdout.readline() == "0\n"
    web.login = "me:second"
    box.write(box.outside / "draft", "second\n").rename(token)
    resume(child)
    assert child.stdout.readline() == "0\n"
    token.unlink()
    assert "credential TOKEN" in finish(child, "\n\n").stderr
    assert sorted(path.name for path in (tmp_path / "r.git/refs/heads").iterdir()) == ["one", "two"]


def descendants(pid):
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        yield int(child)
        yield from descendants(child)


def memory_holds(pid, needle):
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            start, end = (int(bound, 16) for bound in line.split()[0].split("-"))
            if line.split()[1].startswith("rw") and end - start < 1 << 28:
                if needle in os.pread(memory.fileno(), end - start, start):
                    return True
    return False


def test_only_the_broker_has_the_value_in_memory(box, site):
    if os.geteuid() != 0:
        pytest.skip("the tests are not running as root")
    if b"__asan_init" in box.program.read_bytes():
        pytest.skip("AddressSanitizer keeps a copy of the environment")
    web = site.serve(tls=True)
    child = box.start(f"echo $(curl -s {AUTH} {web.url('/echo')}); read",
                      *holding(box, site, web), env=ENV)
    assert PLACEHOLDER in child.stdout.readline()
    processes = list(descendants(child.pid))
    assert len(processes) >= 3
    assert [Path(f"/proc/{pid}/comm").read_text() for pid in processes
            if memory_holds(pid, VALUE.encode())] == ["ppsup-broker\n"]


def test_ssh_still_reaches_a_host_that_has_a_credential(user_box, site):
    sshd = site.serve(Greeter)
    result = user_box.sh(f"ssh -v -F none -o BatchMode=yes -p {sshd.port} me@api.test",
                         *holding(user_box, site, sshd), env=ENV)
    assert "remote software version Greeter" in result.stderr


def test_a_source_must_be_there_sound_and_out_of_reach(box, site):
    web = site.serve(tls=True)
    readable = box.write("token", VALUE)
    two_lines = box.write(box.outside / "token", f"{VALUE}\n{VALUE}\n")
    for source, message in [("env:REAL", "REAL is not set"), ("store:api", "credentials set api"),
                            (f"file:{readable}", "could read"), (f"file:{two_lines}", "second")]:
        result = box.sh("echo ran", *holding(box, site, web, source))
        assert (result.returncode, result.stdout) == (125, "")
        assert message in result.stderr and VALUE not in result.stderr
    optional = box.sh(f"echo ${{TOKEN-unset}}; curl -sS {web.url()}",
                      *holding(box, site, web, more=", optional: true"))
    assert optional.stdout == "unset\nhello\n", optional.stderr


def test_the_store_keeps_values_private(box, site):
    assert box.ppsup("credentials", "set", "api", input=VALUE + "\n").returncode == 0
    assert (box.config / "credentials/api").stat().st_mode & 0o777 == 0o600
    for arguments, text in [(["api", VALUE], ""), (["../x"], "x"), (["api"], "\n")]:
        refused = box.ppsup("credentials", "set", *arguments, input=text)
        assert refused.returncode == 125 and VALUE not in refused.stderr
    assert box.ppsup("credentials", "list").stdout == "api\n"
    assert box.json("credentials", "list", "--json") == [{"name": "api"}]

    web = site.serve(tls=True)
    result = box.sh(f"curl -s {AUTH} {web.url()}; cat {box.config}/credentials/api",
                    *holding(box, site, web, "store:api"))
    assert result.stdout == "hello\n"
    assert web.seen[0]["headers"]["Authorization"] == f"Bearer {VALUE}"

    assert [box.ppsup("credentials", "remove", "api").returncode for _ in "ab"] == [0, 125]
    assert box.ppsup("credentials", "list").stdout == ""


@pytest.mark.parametrize("last_key, stored", [
    (b"\n", "api\n"), (b"\x03", ""), (b"x" * 5000 + b"\n", "")], ids=["enter", "ctrl-c", "cut"])
def test_a_typed_value_is_not_shown(user_box, last_key, stored):
    master, slave = pty.openpty()
    with open(master, "r+b", buffering=0) as keyboard, open(slave) as terminal:
        child = user_box.spawn(user_box.program, "credentials", "set", "api", stdin=terminal)
        assert "not shown" in child.stderr.readline()
        assert not termios.tcgetattr(terminal)[3] & termios.ECHO
        keyboard.write(VALUE.encode() + last_key)
        finish(child)
        assert termios.tcgetattr(terminal)[3] & termios.ECHO
    assert user_box.ppsup("credentials", "list").stdout == stored


def test_a_secret_in_a_body_is_stopped_before_it_leaves(box, site):
    web = site.serve(tls=True)
    secret = "gh" + "p_" + "aB3dE6gH9jK2" * 3
    result = python(box, f"""
import urllib.error, urllib.request
for tail in "plain", "{secret[::-1]}"[::-1]:
    try:
        body = ("words " * 30000 + tail + "\\n").encode()
        print(urllib.request.urlopen("{web.url()}", body).status)
    except urllib.error.HTTPError as refusal:
        print(refusal.status)
""", *site.flags, *inspected(box, web))
    assert result.stdout == "200\n403\n", result.stderr
    assert not any(secret.encode() in request["body"] for request in web.seen)


def test_the_scan_knows_canaries_and_follows_the_users_rules(user_box, site):
    web = site.serve()

    def rule_file(word):
        return user_box.policy(f"version: 1\nsecrets: [{{id: ours, regex: '{word}-[0-9]{{8}}', "
                               f"match: ['{word}-12345678']}}]\n", "rules.yaml")

    for word in "apple", "berry":
        user_box.write(word, f"{word}-27182818\n")
    post = f"curl -so /dev/null -w '%{{http_code}} ' {web.url()}"
    child = user_box.spawn(
        user_box.program, "exec", *site.allowing(web), "--rules", rule_file("apple"),
        *rules(user_box, "canaries: {env: [BAIT]}\n"), "--", "bash", "-c",
        f"for i in 1 2; do {post} -d @apple; {post} -d @berry; echo; read; done; "
        f'echo "Cookie: $BAIT" | {post} -H @-', stdin=subprocess.PIPE)
    assert child.stdout.readline() == "403 200 \n"
    rule_file("berry")
    assert user_box.ppsup("reload", "last").returncode == 0
    assert finish(child, "\n\n").stdout == "200 403 \n403 "
    assert "BAIT" in user_box.events(op="http", verdict="deny")[-1]["reasons"]


@pytest.mark.parametrize("provider, route, field, expected", [
    ("openai", "/v1/chat/completions", "Authorization", f"Bearer {VALUE}"),
    ("anthropic", "/v1/messages", "x-api-key", VALUE),
    ("ollama", "/api/chat", "Authorization", None)])
def test_inference_gets_the_key_and_model_on_known_routes(user_box, site, provider, route, field,
                                                          expected):
    web = site.serve(tls=bool(expected))
    endpoint = f"'{web.url('/v1')}', key: 'env:REAL'" if expected else web.url("", "127.0.0.1")
    user_box.write("ask.json", json.dumps({"model": "dear", "prompt": "hi " * 20_000}))
    post = "curl -s -H 'Authorization: Bearer mine' -d @ask.json -w '=%{http_code}\n'"
    result = user_box.sh(
        f"({post} https://inference.local{route} https://inference.local/v1/files; "
        f"{post} --noproxy '*' http://inference.local{route}) | grep ^=", *site.flags,
        *rules(user_box, f"inference: {{provider: {provider}, model: m, endpoint: {endpoint}}}\n"),
        env=ENV)
    assert result.stdout.split() == ["=200", "=403", "=200"], result.stderr
    for request in web.seen:
        assert (request["path"], request["headers"][field]) == (route, expected)
        assert json.loads(request["body"]) == {"model": "m", "prompt": "hi " * 20_000}
        assert "mine" not in str(request["headers"])
    assert_never_stored(user_box)


def inference(box, server, more=""):
    return rules(box, "inference: {provider: openai, model: m, key: 'env:REAL', "
                 f"endpoint: '{server.url('/v1')}'}}\n{more}")


def test_another_port_of_inference_does_not_open_other_routes(user_box, site):
    web = site.serve(tls=True)
    result = user_box.sh("curl -s http://inference.local:8080/v1/files "
                         "http://inference.local/v1/models", "--allow-host", "**:8080",
                         *site.flags, *inference(user_box, web), env=ENV)
    assert "only the ports 80 and 443" in result.stdout
    assert [request["path"] for request in web.seen] == ["/v1/models"]


def test_the_bodies_held_for_inference_are_bounded_together(user_box, site):
    """The threshold is raised, or the volume alone would be a question."""
    web = site.serve(tls=True)
    result = python(user_box, """
import socket
def announce(length, body=b""):
    peer = socket.create_connection(("inference.local", 80))
    peer.sendall(b"POST /v1/responses HTTP/1.1\\r\\nHost: inference.local\\r\\n"
                 b"Expect: 100-continue\\r\\nContent-Length: %d\\r\\n\\r\\n%s" % (length, body))
    replies = peer.makefile("rb")
    assert b"100" in replies.readline() and replies.readline()
    return peer, replies
waiting = [announce(32 << 20) for _ in range(8)]
print(announce(2, b"{}")[1].readline().split()[1])
peer, replies = waiting.pop()
peer.close(), replies.close()
while (status := announce(2, b"{}")[1].readline().split()[1]) == b"502":
    pass
print(status)
""", *site.flags, *inference(user_box, web, "verdicts: {queue_at: 7}\n"), env=ENV)
    assert result.stdout == "b'502'\nb'200'\n", result.stderr
