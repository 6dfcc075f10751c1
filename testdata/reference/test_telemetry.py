"""A run's metrics from a real Pushgateway, and its spans from an OTLP receiver."""

import json
import shutil
import socket
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from conftest import ROOT, need
from seaweed import free_ports

SAMPLES = ROOT / "testdata" / "samples" / "netcdf"
SECRET = "s3cr3t-value"
SECRETS = {"FIRECUBE_ACCESS_KEY": "key", "FIRECUBE_SECRET_KEY": SECRET, "OTEL_EXPORTER_OTLP_HEADERS": f"authorization={SECRET}"}


def fetch(url, wanted=""):
    for _ in range(200):
        try:
            if wanted in (text := urllib.request.urlopen(url).read().decode()):
                return text
        except OSError:
            pass
        time.sleep(0.05)
    pytest.fail(f"{url} never showed {wanted!r}")


def metric(text, name):
    (line,) = (line for line in text.splitlines() if line.startswith(f"firecube_{name}{{"))
    assert 'plugin="netcdf"' in line and 'product="cube.zarr"' in line and 'output_format="zarr"' in line
    return float(line.rsplit(" ", 1)[1])


@pytest.fixture
def pushgateway():
    program = shutil.which("prometheus-pushgateway")
    need(program, "prometheus-pushgateway")
    address = f"127.0.0.1:{free_ports(1)[0]}"
    with subprocess.Popen([program, f"--web.listen-address={address}", "--persistence.file="], stderr=subprocess.DEVNULL) as server:
        fetch(f"http://{address}/-/ready")
        yield address
        server.kill()


@pytest.fixture
def otlp():
    bodies = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", bodies
        server.shutdown()


def test_metrics_spans_and_logs_arrive_without_secrets(firecube, tmp_path, pushgateway, otlp):
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    endpoint, bodies = otlp
    inputs = shutil.copytree(SAMPLES, tmp_path / "in")
    (inputs / f"{SECRET}.nc").write_text("an item whose error would quote the secret")
    env = {**SECRETS, "FIRECUBE_PUSHGATEWAY_URL": f"http://user:{SECRET}@{pushgateway}", "OTEL_EXPORTER_OTLP_ENDPOINT": endpoint}
    done = firecube.ingest("netcdf", inputs, tmp_path / "cube.zarr", env={**env, "FIRECUBE_DEBUG": "1"}, expect=1, on_error="skip")

    metrics = fetch(f"http://{pushgateway}/metrics", "firecube_")
    assert (metric(metrics, "files_processed_total"), metric(metrics, "files_failed_total")) == (3, 1)
    assert metric(metrics, "newest_data_timestamp_seconds") == 1704283200  # 2024-01-03T12:00
    requests = [ExportTraceServiceRequest.FromString(body) for body in bodies]
    spans = [span for r in requests for resource in r.resource_spans for scope in resource.scope_spans for span in scope.spans]
    assert {f"firecube.{name}" for name in ("ingest", "batch", "read", "batch.zarr_write", "batch.commit")} <= {s.name for s in spans}
    (commit,) = (json.loads(line) for line in done.stderr.splitlines() if "committed a batch" in line)
    assert commit["batch_id"] and commit["run_id"] == json.loads(done.stdout)["run_id"]
    assert {span.trace_id.hex() for span in spans} == {commit["trace_id"]}
    assert SECRET not in metrics + done.stderr + str(requests)


def test_a_failed_run_leaves_the_alert_something_to_go_by(firecube, tmp_path, pushgateway):
    env, flags = {"FIRECUBE_PUSHGATEWAY_URL": f"http://{pushgateway}"}, ["--resume", "--metrics-file", tmp_path / "run.prom"]
    firecube.ingest("netcdf", SAMPLES, tmp_path / "cube.zarr", *flags, env=env)
    (tmp_path / "cube.zarr").rename(tmp_path / "unmounted")
    firecube.ingest("netcdf", tmp_path / "absent", tmp_path / "cube.zarr", *flags, env=env, expect=1)
    for metrics in fetch(f"http://{pushgateway}/metrics"), (tmp_path / "run.prom").read_text():
        assert metric(metrics, "run_success") == 0
        assert metric(metrics, "newest_data_timestamp_seconds") == 1704283200


@pytest.mark.parametrize(("exporter", "sent", "warned"), [("none", False, False), ("zipkin", False, True), ("otlp", True, False)])
def test_the_choice_of_a_trace_exporter_is_honoured(firecube, tmp_path, otlp, exporter, sent, warned):
    endpoint, bodies = otlp
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "OTEL_TRACES_EXPORTER": exporter}
    done = firecube.ingest("netcdf", SAMPLES, tmp_path / "cube.zarr", env=env)
    assert (bool(bodies), "set it to otlp or none" in done.stderr) == (sent, warned)


def test_a_taken_address_for_metrics_costs_nothing(firecube, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        flag = f"--metrics-listen=127.0.0.1:{taken.getsockname()[1]}"
        assert "a free HOST:PORT" in firecube.ingest("netcdf", SAMPLES, tmp_path / "cube.zarr", flag, expect=1).stderr
    firecube.ingest("netcdf", SAMPLES, tmp_path / "cube.zarr", flag)


def test_a_collector_that_never_answers_does_not_fail_the_run(firecube, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        env = {"FIRECUBE_PUSHGATEWAY_URL": url, "OTEL_EXPORTER_OTLP_ENDPOINT": url}
        done = firecube.ingest("netcdf", SAMPLES, tmp_path / "cube.zarr", "--metrics-file", tmp_path / "run.prom", env=env)
    assert done.stderr.count("telemetry was not delivered") == 2
    assert metric((tmp_path / "run.prom").read_text(), "run_success") == 1


def test_a_watch_serves_its_metrics(firecube, tmp_path):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    flags = ["-i", SAMPLES, "-t", tmp_path / "cube.zarr", "--watch", "--watch-interval=50ms", "--metrics-listen", address]
    with subprocess.Popen([firecube.binary, "ingest", "netcdf", *flags], stdout=subprocess.DEVNULL) as watch:
        try:
            # A run sets its metrics one by one, so each is waited for.
            fetch(f"http://{address}/metrics", 'write_mode="direct"} 3\n')
            assert metric(fetch(f"http://{address}/metrics", "firecube_run_success{"), "run_success") == 1
        finally:
            watch.terminate()
    assert watch.returncode == 0
