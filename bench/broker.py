#!/usr/bin/python3
"""Measures the broker against the same traffic sent directly, over loopback.

usage: bench/broker.py BUILD [MEGABYTES]      the size of the large transfers; default 1024
"""
import os
import resource
import shutil
import socket
import ssl
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Callable, Optional

HOST = "bench.test"
MB = 1 << 20
ROUNDS = 3
REQUESTS = 2000
CONNECTIONS = 1000
REPLY = b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nok\n"


def request(length: int) -> bytes:
    return (f"POST /v1/x HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: {length}\r\n"
            f"Authorization: Bearer {os.environ.get('TOKEN')}\r\n\r\n").encode()


def discard(peer: socket.socket, length: int) -> None:
    space = memoryview(bytearray(min(length, MB)))
    while length and (count := peer.recv_into(space[:length])):
        length -= count


def send_megabytes(peer: socket.socket, megabytes: int) -> None:
    text = Path(__file__).read_bytes()
    block = (text * (MB // len(text) + 1))[:MB]
    for _ in range(megabytes):
        peer.sendall(block)


def serve_sink(peer: socket.socket) -> None:
    discard(peer, sys.maxsize)


def serve_http(peer: socket.socket) -> None:
    while start := peer.recv(16384):
        head, _, body = start.partition(b"\r\n\r\n")
        discard(peer, int(head.split(b"Content-Length: ")[1].split()[0]) - len(body))
        peer.sendall(REPLY)


def listen(serve: Callable[[socket.socket], None], tls: Optional[ssl.SSLContext] = None) -> int:
    listener = socket.create_server(("127.0.0.1", 0), backlog=CONNECTIONS)

    def attend(peer: socket.socket) -> None:
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            with tls.wrap_socket(peer, True) if tls else peer as secured:
                serve(secured)
        except OSError:
            pass  # The clients hang up without ceremony.

    def accept() -> None:
        while True:
            threading.Thread(target=attend, args=(listener.accept()[0],), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return int(listener.getsockname()[1])


class Client:
    """The side that runs under ppsup, or bare. Each method returns one figure."""

    def __init__(self, host: str, port: int, megabytes: int) -> None:
        self.address = (host, port)
        self.megabytes = megabytes
        self.tls = ssl.create_default_context()
        self.held: list[socket.socket] = []

    def connect(self) -> socket.socket:
        peer = self.tls.wrap_socket(socket.create_connection(self.address), server_hostname=HOST)
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.exchange(peer)
        return peer

    def exchange(self, peer: socket.socket, megabytes: int = 0) -> float:
        start = time.perf_counter()
        peer.sendall(request(megabytes * MB))
        if megabytes:
            send_megabytes(peer, megabytes)
        reply = b""
        while not reply.endswith((b"\r\n\r\nok\n", b"\r\n0\r\n\r\n")):
            reply += peer.recv(4096) or sys.exit(f"the reply was {reply!r}")
        return time.perf_counter() - start

    def tunnel(self) -> float:
        peer = socket.create_connection(self.address)
        start = time.perf_counter()
        send_megabytes(peer, self.megabytes)
        peer.shutdown(socket.SHUT_WR)
        peer.recv(1)
        return self.megabytes / (time.perf_counter() - start)

    def latency(self) -> float:
        peer = self.connect()
        return 1000 * statistics.median(self.exchange(peer) for _ in range(REQUESTS))

    def load(self) -> float:
        self.held = [self.connect() for _ in range(CONNECTIONS)]
        return self.megabytes / self.exchange(self.connect(), self.megabytes)


class Bench:
    def __init__(self, build: Path, home: Path, megabytes: int) -> None:
        self.megabytes = megabytes
        self.workspace = home / "project"
        self.workspace.mkdir()
        shutil.copy(__file__, self.workspace / "client.py")
        certificate, key, policy = home / "cert.pem", home / "key.pem", home / "policy.yaml"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={HOST}", "-addext",
                        f"subjectAltName=DNS:{HOST}", "-keyout", key, "-out", certificate],
                       check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        self.sink, self.web = listen(serve_sink), listen(serve_http, tls)
        # The thresholds are raised so that an upload this large is scored but not stopped.
        policy.write_text(f"""
version: 1
extends: default
network:
  - {{host: sink.test, ports: [{self.sink}]}}
  - {{host: {HOST}, ports: [{self.web}], http: [{{methods: [POST], paths: ["/v1/**"]}}]}}
credentials: [{{env: TOKEN, from: "env:TOKEN", hosts: [{HOST}]}}]
verdicts: {{queue_at: 8, deny_above: 9}}
""")
        self.env = {"HOME": str(home), "PATH": os.defpath, "SSL_CERT_FILE": str(certificate),
                    "TOKEN": "made-up-" * 5}
        self.supervised = [str(build / "ppsup"), "exec", "--policy", str(policy), "--resolve",
                           f"{HOST}=127.0.0.1", "--resolve", "sink.test=127.0.0.1", "--"]
        self.peak_mb = 0.0

    def measure(self, figure: str, port: int, host: Optional[str] = None) -> float:
        """With a host, under ppsup."""
        command = ["/usr/bin/python3", "client.py", "--client", figure, host or "127.0.0.1",
                   str(port), str(self.megabytes)]
        with subprocess.Popen((self.supervised if host else []) + command, env=self.env,
                              cwd=self.workspace, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as child:
            assert child.stdout
            result = float(child.stdout.readline())
            for pid in Path(f"/proc/{child.pid}/task/{child.pid}/children").read_text().split():
                status = Path(f"/proc/{pid}/status").read_text()
                if "ppsup-broker" in status:
                    self.peak_mb = int(status.split("VmHWM:")[1].split()[0]) / 1024
            child.communicate()
        return result

    def compare(self, figure: str, port: int, host: str) -> tuple[float, float]:
        pairs = [(self.measure(figure, port), self.measure(figure, port, host))
                 for _ in range(ROUNDS)]
        return statistics.median(p[0] for p in pairs), statistics.median(p[1] for p in pairs)

    def report(self) -> None:
        direct, brokered = self.compare("tunnel", self.sink, "sink.test")
        print(f"tunnel: {brokered:.0f} MB/s, direct {direct:.0f} MB/s, "
              f"ratio {brokered / direct:.2f}")
        direct, brokered = self.compare("latency", self.web, HOST)
        print(f"inspected keep-alive request: {brokered:.3f} ms, direct {direct:.3f} ms, "
              f"adds {brokered - direct:.3f} ms")
        speed = self.measure("load", self.web, HOST)
        print(f"{CONNECTIONS} inspected connections and a scanned {self.megabytes} MB upload "
              f"({speed:.0f} MB/s): the broker peaks at {self.peak_mb:.1f} MB")


def main(arguments: list[str]) -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    if not arguments:
        sys.exit(__doc__)
    if arguments[0] == "--client":
        client = Client(arguments[2], int(arguments[3]), int(arguments[4]))
        print(getattr(client, arguments[1])(), flush=True)
        sys.stdin.read()
        return
    with tempfile.TemporaryDirectory() as home:
        megabytes = int(arguments[1]) if arguments[1:] else 1024
        Bench(Path(arguments[0]).resolve(), Path(home), megabytes).report()


if __name__ == "__main__":
    main(sys.argv[1:])
