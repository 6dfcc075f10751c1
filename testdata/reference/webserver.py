"""A web server on loopback that serves files by ranges, and keeps an account of what it is asked."""

import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: dict
    body: bytes
    sent: int = 0


@dataclass
class Site:
    """`files` has the content of each path. `answer(request)` may give (status, headers, body) in its place."""

    url: str = ""
    files: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)
    answer: object = None
    modified: str = "Mon, 01 Jan 2024 00:00:00 GMT"

    @property
    def host(self):
        return self.url.removeprefix("http://")

    def sent(self):
        return sum(request.sent for request in self.requests)

    def paths(self):
        return {request.path for request in self.requests}

    def reply(self, request):
        if self.answer and (reply := self.answer(request)):
            return reply
        content = self.files.get(request.path)
        if content is None:
            return 404, {}, b""
        headers = {"Last-Modified": self.modified}
        if not (wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", ""))):
            return 200, headers, content
        first, last = int(wanted[1]), min(int(wanted[2]), len(content) - 1)
        return 206, {**headers, "Content-Range": f"bytes {first}-{last}/{len(content)}"}, content[first : last + 1]


@contextmanager
def serving():
    site = Site()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle_any(self):
            path, _, query = self.path.partition("?")
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            request = Request(self.command, path, query, dict(self.headers), body)
            site.requests.append(request)
            status, headers, content = site.reply(request)
            self.send_response_only(status)
            for name, value in {**headers, "Content-Length": len(content)}.items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                request.sent = len(content)
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = handle_any

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        site.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()
