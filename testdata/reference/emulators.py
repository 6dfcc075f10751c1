"""Azure Blob Storage and Google Cloud Storage on loopback, and a proxy that fails requests. `.ci/services` installs both."""

import base64
import hashlib
import hmac
import http.client
import json
import os
import shutil
import socket
import subprocess
import threading
import time
import urllib.request
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

from conftest import need
from seaweed import free_ports

BUCKET = "firecube"
# No proxy of the environment stands between a test and loopback.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def call(url, method="GET", body=None, headers=None):
    with DIRECT.open(urllib.request.Request(url, body, headers or {}, method=method)) as reply:
        return reply.read()


@contextmanager
def serving(argv, port, env=None):
    need(shutil.which(argv[0]), f"{argv[0]} (.ci/services installs it)")
    quiet = subprocess.DEVNULL
    with subprocess.Popen(argv, env={**os.environ, **(env or {})}, stdout=quiet, stderr=quiet) as server:
        try:
            deadline = time.monotonic() + 60
            while not listens(port):
                assert server.poll() is None and time.monotonic() < deadline, f"{argv[0]} did not start"
                time.sleep(0.05)
            yield
        finally:
            server.kill()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Service:
    """An emulator with one bucket. It is read through its REST interface, which shares no code with firecube."""

    def __init__(self):
        (self.port,) = free_ports(1)
        self.url = f"http://127.0.0.1:{self.port}"

    def download(self, path, folder):
        for name in self.names(f"{path}/"):
            copy = folder / name.removeprefix(f"{path}/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(self.get(name))
        return folder


class Azure(Service):
    root = f"azblob://{BUCKET}"
    account, key = "test", "dGVzdC1zZWNyZXQ="

    @contextmanager
    def running(self):
        flags = ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent"]
        argv = ["azurite-blob", "--blobHost", "127.0.0.1", "--blobPort", str(self.port), *flags]
        with serving(argv, self.port, {"AZURITE_ACCOUNTS": f"{self.account}:{self.key}"}):
            self.signed("PUT", "", restype="container")
            yield self

    def env(self, port):
        settings = {"ACCOUNT": self.account, "KEY": self.key, "PROTOCOL": "http", "IS_LOCAL_EMULATOR": "true"}
        return {f"AZURE_STORAGE_{name}": value for name, value in {**settings, "DOMAIN": f"127.0.0.1:{port}"}.items()}

    def signed(self, method, name, headers=None, **query):
        """Make a request with no body, signed with the account's key."""
        path = f"/{self.account}/{BUCKET}" + (f"/{quote(name)}" if name else "")
        headers = {"x-ms-date": formatdate(usegmt=True), "x-ms-version": "2021-08-06", **(headers or {})}
        unused_standard_headers = [""] * 11
        lines = [method, *unused_standard_headers, *(f"{k}:{v}" for k, v in sorted(headers.items())), f"/{self.account}{path}"]
        text = "\n".join(lines + [f"{k}:{v}" for k, v in sorted(query.items())])
        signature = base64.b64encode(hmac.digest(base64.b64decode(self.key), text.encode(), hashlib.sha256)).decode()
        headers["Authorization"] = f"SharedKey {self.account}:{signature}"
        return call(f"{self.url}{path}?{urlencode(query)}", method, headers=headers)

    def names(self, prefix):
        listing = ElementTree.fromstring(self.signed("GET", "", restype="container", comp="list", prefix=prefix))
        return [name.text for name in listing.iterfind("Blobs/Blob/Name")]

    def get(self, name):
        return self.signed("GET", name)

    def rename(self, name, new_name):
        self.signed("PUT", new_name, {"x-ms-copy-source": f"{self.url}/{self.account}/{BUCKET}/{quote(name)}"})
        self.signed("DELETE", name)


class Google(Service):
    root = f"gs://{BUCKET}"

    @contextmanager
    def running(self):
        address = ["-host", "127.0.0.1", "-port", str(self.port), "-public-host", f"127.0.0.1:{self.port}", "-external-url", self.url]
        with serving(["fake-gcs-server", "-scheme", "http", "-backend", "memory", *address], self.port):
            call(f"{self.url}/storage/v1/b", "POST", json.dumps({"name": BUCKET}).encode())
            yield self

    def env(self, port):
        return {"STORAGE_EMULATOR_HOST": f"127.0.0.1:{port}", "FIRECUBE_S3_ANONYMOUS": "true"}

    def names(self, prefix):
        listing = json.loads(call(f"{self.url}/storage/v1/b/{BUCKET}/o?{urlencode({'prefix': prefix})}"))
        return [item["name"] for item in listing.get("items", [])]

    def get(self, name):
        return call(f"{self.url}/storage/v1/b/{BUCKET}/o/{quote(name, safe='')}?alt=media")


@contextmanager
def proxy(port, meddle):
    """Serve the service at a port on another, which is yielded.

    `meddle(method, path, body, forward)` gives each reply as (status, headers, body), or None to drop the connection.
    """

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def read_body(self):
            if self.headers["Transfer-Encoding"] != "chunked":
                return self.rfile.read(int(self.headers["Content-Length"] or 0))
            del self.headers["Transfer-Encoding"]
            body = b""
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:size]
            self.rfile.readline()
            return body

        def handle_any(self):
            body = self.read_body()
            request = self.command, self.path, body, dict(self.headers)

            def forward():
                service = http.client.HTTPConnection("127.0.0.1", port)
                service.request(*request)
                with service.getresponse() as reply:
                    return reply.status, reply.getheaders(), reply.read()

            if (reply := meddle(self.command, self.path, body, forward)) is None:
                self.close_connection = True
                return
            status, headers, content = reply
            length = {name.lower(): value for name, value in headers}.get("content-length", len(content))
            self.send_response_only(status)
            for name, value in headers:
                if name.lower() not in ("content-length", "transfer-encoding", "connection"):
                    self.send_header(name, value)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = handle_any

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
