"""Forwarding to a real rsyslogd, which each test starts on loopback with its own configuration."""
import json
import os
import shutil
import socket
import subprocess

import pytest

from harness import finish, wait_for

RSYSLOGD = shutil.which("rsyslogd", path=os.environ["PATH"] + ":/usr/sbin")
pytestmark = pytest.mark.skipif(not RSYSLOGD, reason="rsyslog is not installed")

PARTS = "%protocol-version% %syslogfacility-text% %syslogseverity-text% %app-name% %procid% %msgid%"


def make_certificate(box, name, *extensions):
    """A self-signed one, so that it is its own authority."""
    result = box.bare("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                      "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={name}.test", "-keyout",
                      box.outside / f"{name}.key", "-out", box.outside / f"{name}.pem", *extensions)
    assert result.returncode == 0, result.stderr
    return box.outside / f"{name}.pem"


class Server:
    def __init__(self, box, transport):
        self.box = box
        self.transport = transport
        self.dir = box.outside
        self.process = None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.settings = {"to": f"{transport}://127.0.0.1:{self.port}"}
        if transport == "unix":
            self.settings = {"to": f"unix:{self.dir}/socket"}
        if transport == "tls":
            self.settings.update(
                ca=str(make_certificate(box, "server", "-addext", "subjectAltName=IP:127.0.0.1")),
                cert=str(make_certificate(box, "client")), key=f"{self.dir}/client.key")
        self.configure()

    def configure(self, **changes):
        forward = {key: value for key, value in {**self.settings, **changes}.items() if value}
        self.box.write(self.box.config / "audit.yaml",
                       json.dumps({"version": 1, "forward": forward}))

    def input(self):
        tcp = f'input(type="imtcp" address="127.0.0.1" port="{self.port}")'
        return {
            "unix": f'''module(load="imuxsock" SysSock.Use="off") input(type="imuxsock"
                Socket="{self.dir}/socket" UseSpecialParser="off" ParseHostname="on")''',
            "tcp": f'module(load="imtcp") {tcp}',
            "tls": f'''global(DefaultNetstreamDriverCAFile="{self.dir}/client.pem"
                DefaultNetstreamDriverCertFile="{self.dir}/server.pem"
                DefaultNetstreamDriverKeyFile="{self.dir}/server.key")
                module(load="imtcp" StreamDriver.Name="ossl" StreamDriver.Mode="1"
                StreamDriver.AuthMode="x509/certvalid") {tcp}''',
        }[self.transport]

    def is_listening(self):
        if self.transport == "unix":
            return (self.dir / "socket").exists()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def start(self):
        config = self.box.write(self.dir / "rsyslog.conf", f'''
            global(processInternalMessages="on")
            {self.input()}
            template(name="parts" type="string" string="{PARTS} %msg%\\n")
            if $app-name == "ppsup" then
                action(type="omfile" file="{self.dir}/received" template="parts")
        ''')
        self.process = self.box.spawn(RSYSLOGD, "-n", "-iNONE", "-f", config,
                                      stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_for(self.is_listening, "rsyslogd")
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def received(self, kind):
        path = self.dir / "received"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [{"header": parts[:5], **json.loads(parts[6])}
                for parts in (line.split(" ", 6) for line in lines) if parts[5] == kind]

    def assert_has_the_whole_log(self):
        runs = self.box.sql("SELECT id, seal FROM runs")
        wait_for(lambda: len(self.received("seal")) >= len(runs), "every seal")
        assert sorted(m["seal"] for m in self.received("seal")) == sorted(r["seal"] for r in runs)
        assert [m["run_id"] for m in self.received("run")] == [run["id"] for run in runs]
        assert [(m["id"], m["hash"]) for m in self.received("event")] == [
            (row["id"], row["hash"].hex()) for row in self.box.sql("SELECT * FROM event_log")]


@pytest.mark.parametrize("transport", ["unix", "tcp", "tls"])
def test_events_and_seals_arrive(user_box, transport):
    server = Server(user_box, transport).start()
    user_box.sh(": > $'two\\nlines'; /bin/echo $(seq 9000) > /dev/null; cat ~/.ssh/id_ed25519")
    server.assert_has_the_whole_log()

    run = user_box.sql("SELECT id FROM runs")[0]["id"]
    events = server.received("event")
    assert [m["header"] for m in events if m["target"] == str(user_box.key)] == [
        ["1", "authpriv", "warning", "ppsup", run]]
    assert str(user_box.workspace / "two\nlines") in [m["target"] for m in events]
    assert [m["op"] for m in events if m.get("truncated")] == ["exec"]
    assert server.received("seal")[0]["head"] == events[-1]["hash"]


def test_a_server_that_was_down_is_caught_up(user_box):
    server = Server(user_box, "tcp")
    assert user_box.sh(": > one").returncode == 0
    failed = user_box.ppsup("log", "forward")
    assert failed.returncode == 125 and "Connection refused" in failed.stderr
    assert "is down" in user_box.sh(": > two").stderr

    server.start()
    assert user_box.sh(": > three").returncode == 0
    server.assert_has_the_whole_log()
    assert user_box.json("log", "forward", "--json") == [{"sent": 0}]


def test_a_restart_in_mid_run_loses_nothing(user_box):
    server = Server(user_box, "tcp").start()
    run = user_box.start(": > one; read; : > two; read")
    wait_for(lambda: any(m["op"] == "write" for m in server.received("event")), "the first write")
    wait_for(lambda: user_box.sql("SELECT 1 FROM sink_state"
                                  " WHERE last_event = (SELECT max(id) FROM event_log)"), "receipt")
    server.stop()
    run.stdin.write("\n")
    run.stdin.flush()
    wait_for(lambda: user_box.sql("SELECT 1 FROM sink_state WHERE error <> ''"), "the outage")
    server.start()
    finish(run, "\n")
    server.assert_has_the_whole_log()


def test_a_server_that_never_answers_holds_no_run_up(user_box):
    server = Server(user_box, "tls")
    with socket.create_server(("127.0.0.1", server.port)) as mute:
        assert user_box.sh(": > one").returncode == 0
        with mute.accept()[0]:
            # The run is over while its forwarder is still waiting for the handshake.
            assert user_box.sql("SELECT error FROM sink_state") == [{"error": ""}]
    wait_for(lambda: user_box.sql("SELECT 1 FROM sink_state WHERE error <> ''"), "the failure")


def test_tls_trusts_only_the_named_server(user_box):
    user_box.sh("true")
    server = Server(user_box, "tls").start()
    for mistake in ({"ca": server.settings["cert"]}, {"to": f"tls://localhost:{server.port}"}):
        server.configure(**mistake)
        result = user_box.ppsup("log", "forward")
        assert result.returncode == 125 and "not trusted" in result.stderr
    assert not server.received("run")
    server.configure()
    assert user_box.ppsup("log", "forward").returncode == 0
    server.assert_has_the_whole_log()


def test_a_mistake_in_the_settings_stops_the_launch(user_box):
    user_box.write(user_box.config / "audit.yaml", "version: 1\nforwrad: {}\n")
    result = user_box.sh(": > ran")
    assert result.returncode == 125 and "audit.yaml:2" in result.stderr
    assert not (user_box.workspace / "ran").exists()
