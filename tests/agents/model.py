"""A stand-in for the model APIs. It has the agent make a fixed list of tool calls."""
import http.server
import json
import ssl
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]
Step = tuple[str, Json | str]  # a tool and its input
HOSTS = ("api.anthropic.com", "platform.claude.com", "api.openai.com", "chatgpt.com")
RENEWED_LOGIN = {"access_token": "renewed-access", "refresh_token": "renewed-refresh",
                 "expires_in": 36000, "scope": "user:inference user:profile"}
LAST_WORDS = "That is all done."


def make_certificate(folder: Path) -> ssl.SSLContext:
    """Writes ca.pem, and returns a server context that it vouches for under HOSTS."""
    def request(name: str, *more: str) -> None:
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2",
                        "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem",
                        *more], cwd=folder, check=True, capture_output=True)
    request("ca", "-addext", "keyUsage=critical,keyCertSign")
    request("model", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE",
            "-addext", "subjectAltName=" + ",".join(f"DNS:{host}" for host in HOSTS))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "model.pem", folder / "model.key")
    return context


def text_of(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "".join(c.get("text", "") for c in content)


def anthropic_results(request: Json) -> list[str]:
    return [text_of(block.get("content", "")) for message in request["messages"]
            if isinstance(message["content"], list)
            for block in message["content"] if block["type"] == "tool_result"]


def anthropic_events(number: int, step: Step | None) -> Iterator[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": LAST_WORDS}
    if step:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    yield {"type": "message_start", "message": {
        "id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted",
        "content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if step else "end_turn"},
           "usage": usage}
    yield {"type": "message_stop"}


def openai_results(request: Json) -> list[str]:
    return [text_of(item["output"]) for item in request["input"]
            if item.get("type", "").endswith("_call_output")]


def openai_events(number: int, step: Step | None) -> Iterator[Json]:
    item: Json = {"type": "message", "role": "assistant", "id": f"msg_{number}",
                  "content": [{"type": "output_text", "text": LAST_WORDS}]}
    if step:
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": "exec",
                "input": f"text(await tools.{step[0]}({json.dumps(step[1])}))"}
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}"}}


APIS = {"/v1/messages": (anthropic_results, anthropic_events),
        "/v1/responses": (openai_results, openai_events)}


class Model(http.server.ThreadingHTTPServer):
    """Serves on port 443. `results` is what the tools gave, and `keys` what was presented."""

    def __init__(self, tls: ssl.SSLContext) -> None:
        super().__init__(("127.0.0.1", 443), Handler)
        self.tls = tls
        self.script: list[Step] = []
        self.results: list[str] = []
        self.keys: set[str] = set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with self.tls.wrap_socket(request, server_side=True) as peer:
                Handler(peer, client_address, self)
        except OSError:
            pass  # An agent that exits just drops its connections.

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Model

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def reply(self, status: int, body: str = "{}", kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body.encode())

    def read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        return b"".join(iter(lambda: self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2], b""))

    def do_GET(self) -> None:
        # 426 sends Codex from its WebSocket to server-sent events at once.
        self.reply(426 if self.headers["Upgrade"] else 200 if "hello" in self.path else 404)

    do_HEAD = do_GET

    def do_POST(self) -> None:
        body = self.read_body()
        api = APIS.get(urlsplit(self.path).path)
        if self.path.endswith("/oauth/token"):
            return self.reply(200, json.dumps(RENEWED_LOGIN))
        if not api:
            return self.reply(404)
        results_of, events_of = api
        request = json.loads(body)
        results = results_of(request)
        self.server.keys.add(self.headers["x-api-key"] or
                             self.headers.get("Authorization", "").removeprefix("Bearer "))
        step = None
        if request.get("tools") or "input" in request:  # not an aside, such as for a title
            self.server.results = results
            step = next(iter(self.server.script[len(results):]), None)
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
                         for event in events_of(len(results), step))
        self.reply(200, stream, "text/event-stream")


def require_isolation() -> None:
    """Real agents are started only where they can reach nothing."""
    interfaces = json.loads(subprocess.check_output(["ip", "-json", "link", "show", "up"]))
    if [interface["ifname"] for interface in interfaces if interface] != ["lo"]:
        raise SystemExit("start this through scripts/loopback-only")
