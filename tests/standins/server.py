"""A loopback HTTP server that answers with a function and remembers its requests."""

import json
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict  # names in lower case
    body: bytes
    at: float = field(default_factory=time.monotonic)
    status: int | None = None  # of the reply

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    """The body is text, bytes, JSON (a dict or list), or an iterator of byte chunks to stream."""

    body: str | bytes | dict | list | Iterable[bytes] = ""
    status: int = 200
    content_type: str | None = None
    headers: dict = field(default_factory=dict)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, unquote(url.path), dict(parse_qsl(url.query)), headers, body)
        self.server.requests.append(request)
        reply = self.server.respond(request)
        request.status = reply.status
        with suppress(ConnectionError):
            self.send(reply)

    do_POST = do_GET

    def send(self, reply):
        body, content_type = reply.body, "text/html; charset=utf-8"
        if isinstance(body, dict | list):
            body, content_type = json.dumps(body), "application/json"
        if isinstance(body, str):
            body = body.encode()
        whole = isinstance(body, bytes)
        length = {"Content-Length": len(body)} if whole else {"Connection": "close"}
        self.send_response(reply.status)
        for name, value in (
            {"Content-Type": reply.content_type or content_type} | length | reply.headers
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        for chunk in [body] if whole else body:
            self.wfile.write(chunk)

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    """Use as a context manager. Pass `respond`, or define it in a subclass."""

    request_queue_size = 256

    def __init__(self, respond=None, host="127.0.0.1"):
        super().__init__((host, 0), Handler)
        if respond:
            self.respond = respond
        self.requests = []
        self.url = f"http://{host}:{self.server_port}"
        self.closed = threading.Event()  # a reply that should hang waits for this
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        with suppress(ConnectionError):
            raise

    def __exit__(self, *args):
        self.closed.set()
        self.shutdown()
        self.server_close()
