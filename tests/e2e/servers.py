"""Servers on the host's loopback for a run to reach, under made-up .test names."""
import base64
import gzip
import http.server
import json
import os
import select
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
import zlib
from urllib.parse import urlsplit

import pytest

from harness import PATIENCE

NAMES = ("api.test", "other.test", "a.b.api.test")


def make_certificates(folder):
    """Returns a new CA's certificate, and a server context that it vouches for under NAMES."""
    def request(name, *more):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-days", "2", "-subj", f"/CN={name}",
                        "-keyout", f"{name}.key", "-out", f"{name}.pem", *more],
                       cwd=folder, check=True, capture_output=True)
    request("ca", "-addext", "keyUsage=critical,keyCertSign")
    request("server", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE",
            "-addext", "subjectAltName=" + ",".join(f"DNS:{name}" for name in NAMES))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    return folder / "ca.pem", context


class Server(socketserver.ThreadingTCPServer):
    """`seen` lists what its handler has noted. `go` lets a paused reply continue."""
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, handler, tls=None):
        super().__init__(("127.0.0.1", 0), handler)
        self.tls = tls
        self.port = self.server_address[1]
        self.seen = []
        self.connections = 0
        self.go = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, request, address):
        self.connections += 1
        try:
            with self.tls.wrap_socket(request, True) if self.tls else request as peer:
                super().finish_request(peer, address)
        except OSError:
            pass  # Many tests cut connections on purpose.

    def close(self):
        self.go.set()
        self.shutdown()
        self.server_close()

    def url(self, path="/", name="api.test"):
        return f"{'https' if self.tls else 'http'}://{name}:{self.port}{path}"


def break_off(peer):
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    os.close(peer.detach())


class Web(http.server.BaseHTTPRequestHandler):
    """The last part of the path picks a serve_ method. Any other path gets "hello"."""
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline() or "0", 16) + 2)[:-2])
        return b"".join(chunks)

    def do_GET(self):
        self.body = self.read_body()
        self.server.seen.append(dict(method=self.command, path=self.path, headers=self.headers,
                                     body=self.body))
        path = urlsplit(self.path).path
        name = "git" if ".git/" in path else path.rpartition("/")[2]
        getattr(self, f"serve_{name}", lambda: self.reply(b"hello\n"))()

    do_POST = do_PUT = do_DELETE = do_HEAD = do_GET

    def begin(self, status=200, **fields):
        self.send_response(status)
        for name, value in fields.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def reply(self, body, status=200, **fields):
        self.begin(status, Content_Length=len(body), **fields)
        if self.command != "HEAD":
            self.wfile.write(body)

    def chunks(self, pieces):
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def echo(self):
        return json.dumps({"path": self.path, **self.headers}).encode()

    def serve_echo(self):
        self.reply(self.echo(), X_Echo=self.headers["Authorization"])

    def serve_drip(self):
        self.begin(Transfer_Encoding="chunked")
        self.chunks([bytes([byte]) for byte in self.echo()] + [b""])

    def serve_gzip(self):
        text = self.echo() + b" " * 1_000_000 + self.echo()
        self.reply(gzip.compress(text[:80]) + gzip.compress(text[80:]), Content_Encoding="gzip")

    def serve_deflate(self):
        self.begin(Transfer_Encoding="chunked", Content_Encoding="deflate")
        self.chunks([bytes([byte]) for byte in zlib.compress(self.echo())] + [b""])

    def serve_opaque(self):
        self.reply(self.echo(), Content_Encoding="br")

    def serve_mirror(self):
        self.reply(self.body)

    def serve_flood(self):
        """More than the sockets on the way can hold."""
        self.reply(urlsplit(self.path).query.encode() * 6_000_000)

    def serve_events(self):
        self.begin(Transfer_Encoding="chunked", Content_Type="text/event-stream")
        self.chunks([b"data: first\n\n"])
        self.server.go.wait(PATIENCE)
        self.chunks([b"data: second\n\n", b""])

    def serve_cut(self):
        self.begin(Transfer_Encoding="chunked")
        self.chunks([b"partial\n"])
        self.close_connection = True

    def serve_reset(self):
        self.begin(Connection="close")
        self.wfile.write(b"partial\n")
        self.server.go.wait(PATIENCE)
        break_off(self.connection)

    def serve_once(self):
        """Closes without saying that it will, as an idle timeout does."""
        self.reply(b"hello\n")
        self.close_connection = True

    def serve_socket(self):
        """A WebSocket that answers one short message with it and the Authorization header."""
        self.begin(101, Upgrade="websocket", Connection="Upgrade")
        length = self.rfile.read(6)[1] & 0x7f
        text = self.rfile.read(length) + self.headers["Authorization"].encode()
        self.wfile.write(bytes([0x81, len(text)]) + text)
        self.close_connection = True

    def serve_git(self):
        if self.headers["Authorization"] != basic(self.server.login):
            return self.reply(b"", 401, WWW_Authenticate='Basic realm="git"')
        url = urlsplit(self.path)
        env = dict(GIT_PROJECT_ROOT=str(self.server.root), GIT_HTTP_EXPORT_ALL="1",
                   REMOTE_USER="me", REQUEST_METHOD=self.command, PATH_INFO=url.path,
                   QUERY_STRING=url.query, CONTENT_TYPE=self.headers["Content-Type"] or "",
                   PATH=os.defpath)
        head, _, body = subprocess.run(["git", "http-backend"], env=env, input=self.body,
                                       stdout=subprocess.PIPE).stdout.partition(b"\r\n\r\n")
        self.reply(body, **dict(line.split(": ", 1) for line in head.decode().splitlines()))


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


class Proxy(Web):
    """Someone's own proxy. Whatever it is asked to reach, it joins to that port of loopback."""

    def do_CONNECT(self):
        self.server.seen.append(dict(method=self.command, path=self.path, headers=self.headers))
        self.close_connection = True
        if self.headers["Proxy-Authorization"] != basic(self.server.login):
            return self.reply(b"", 407)
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far:
            self.begin()
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


class Greeter(socketserver.StreamRequestHandler):
    """Speaks first, as an SSH server does, and notes the line that it gets back."""

    def handle(self):
        self.wfile.write(b"SSH-2.0-Greeter\r\n")
        self.server.seen.append(self.rfile.readline())


class Reverser(socketserver.StreamRequestHandler):
    """Answers only when the client has closed its side."""

    def handle(self):
        self.server.seen.append(self.rfile.read())
        self.wfile.write(self.server.seen[-1][::-1])


class Site:
    """The servers of one test, and the options that lead a run to them."""

    def __init__(self, certificates):
        self.ca, self.context = certificates
        self.servers = []
        self.pins = [word for name in NAMES for word in ("--resolve", f"{name}=127.0.0.1")]
        self.flags = [*self.pins, "--upstream-ca", self.ca]

    def serve(self, handler=Web, tls=False):
        self.servers.append(Server(handler, self.context if tls else None))
        return self.servers[-1]

    def allowing(self, server, name="api.test"):
        return [*self.flags, "--allow-host", f"{name}:{server.port}"]

    def close(self):
        for server in self.servers:
            server.close()


@pytest.fixture(scope="session")
def certificates(tools):
    return make_certificates(tools)


@pytest.fixture
def site(certificates):
    made = Site(certificates)
    yield made
    made.close()


def python(box, program, *flags, **options):
    box.write("client.py", program)
    return box.sh("/usr/bin/python3 client.py", *flags, **options)


def rules(box, text):
    return ["--policy", box.policy("version: 1\nextends: default\n" + text)]


def inspected(box, server, http="{}"):
    return rules(box, f"network: [{{host: api.test, ports: [{server.port}], http: [{http}]}}]\n")


def resume(child):
    child.stdin.write("\n")
    child.stdin.flush()
