"""A real S3 service on loopback. A test file gets it with `from seaweed import s3  # noqa: F401`."""

import json
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from conftest import need
from pyarrow import fs

ACCESS_KEY, SECRET_KEY, BUCKET = "test-access", "test-secret", "firecube"


@dataclass
class Service:
    port: int

    @property
    def endpoint(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def env(self) -> dict[str, str]:
        """The variables that point firecube, or another AWS client, at the service."""
        keys = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY, "AWS_EC2_METADATA_DISABLED": "true"}
        return {**keys, "FIRECUBE_ENDPOINT_URL": self.endpoint}

    @property
    def files(self) -> fs.S3FileSystem:
        keys = {"access_key": ACCESS_KEY, "secret_key": SECRET_KEY}
        return fs.S3FileSystem(**keys, region="us-east-1", endpoint_override=self.endpoint, allow_bucket_creation=True)

    def new_uri(self, name: str) -> str:
        return f"s3://{BUCKET}/{uuid.uuid4().hex}/{name}"

    def upload(self, path: Path, uri: str) -> None:
        fs.copy_files(str(path), uri.removeprefix("s3://"), destination_filesystem=self.files)

    def download(self, uri: str, folder: Path) -> Path:
        files, root = self.files, uri.removeprefix("s3://")
        for info in files.get_file_info(fs.FileSelector(root, recursive=True)):
            if info.is_file:
                copy = folder / Path(info.path).relative_to(root)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(files.open_input_file(info.path).read())
        return folder


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_until_writable(service: Service, server: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + 90
    while server.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection(("127.0.0.1", service.port)).close()
            service.files.create_dir(BUCKET)
            with service.files.open_output_stream(f"{BUCKET}/ready") as out:
                out.write(b"ready")
            return
        except OSError:
            time.sleep(0.2)
    raise RuntimeError(f"SeaweedFS did not start:\n{log.read_text()[-2000:]}")


@contextmanager
def seaweedfs() -> Iterator[Service]:
    """Run `weed` from PATH, with every listener on a free port of 127.0.0.1. It holds up early writes for 15 seconds."""
    listeners = [f"{part}.{port}" for part in ("s3", "master", "volume", "filer") for port in ("port", "port.grpc")]
    ports = dict(zip(listeners, free_ports(len(listeners)), strict=True))
    with tempfile.TemporaryDirectory() as name, open(Path(name, "log"), "wb") as log:
        keys = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identity = {"name": "test", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
        Path(name, "identities.json").write_text(json.dumps({"identities": [identity]}))
        flags = {
            **ports,
            "dir": name,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 100,
            "s3.port.iceberg": 0,
            "s3.config": "identities.json",
        }
        argv = ["weed", "server", "-s3", *(f"-{flag}={value}" for flag, value in flags.items())]
        with subprocess.Popen(argv, cwd=name, stdout=log, stderr=log) as server:
            try:
                service = Service(ports["s3.port"])
                wait_until_writable(service, server, Path(log.name))
                yield service
            finally:
                server.kill()
                for port in ports.values():
                    for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                        leftover.unlink()


SHARED = pytest.StashKey[Service]()


@pytest.fixture(scope="session")
def s3(pytestconfig: pytest.Config) -> Service:
    """Each file that imports this gets a fixture of its own, so the one server is kept with the session."""
    if SHARED not in pytestconfig.stash:
        need(shutil.which("weed"), "SeaweedFS (`weed` on PATH)")
        stack = ExitStack()
        pytestconfig.add_cleanup(stack.close)
        pytestconfig.stash[SHARED] = stack.enter_context(seaweedfs())
    return pytestconfig.stash[SHARED]
