"""Other people's tools, which judge what Downwind writes. A test skips where its tool is not installed."""

import glob
import itertools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

#: Where `.ci/install-peers` puts those that are no Python packages of this environment.
HOME = Path(os.environ.get("DOWNWIND_PEERS") or Path.home() / ".cache" / "downwind-peers")


def needs_protoc():
    return pytest.importorskip("grpc_tools.protoc", reason="grpcio-tools is not installed")


def compiled_protobuf(folder, text):
    """Compiles one file with protoc, and gives a function from a message's full name to its class."""
    protoc = needs_protoc()
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    (folder / "file.proto").write_text(text)
    paths = [f"-I{folder}", f"-I{Path(protoc.__file__).parent / '_proto'}"]
    assert protoc.main(["protoc", *paths, "--include_imports", f"-o{folder / 'file.pb'}", "file.proto"]) == 0, text
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString((folder / "file.pb").read_bytes()).file:
        pool.Add(file)
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def needs_dbt():
    found = os.environ.get("DOWNWIND_DBT") or shutil.which("dbt", path=HOME / "dbt" / "bin")
    return found or pytest.skip("dbt is not installed: run .ci/install-peers, or set DOWNWIND_DBT")


def needs_actionlint():
    """It hands each script to shellcheck, which is installed beside it."""
    found = shutil.which("actionlint", path=HOME / "actionlint" / "bin") or shutil.which("actionlint")
    return found or pytest.skip("actionlint is not installed: run .ci/install-peers")


def needs_neovim():
    """Debian's is too old for the set-up in the docs."""
    found = shutil.which("nvim", path=HOME / "nvim" / "bin")
    return found or pytest.skip("Neovim is not installed: run .ci/install-peers")


def needs_zod(*others):
    """The folder that holds Zod, TypeScript and these other packages."""
    if not (shutil.which("node") and all((HOME / "node" / "node_modules" / one).is_dir() for one in ("zod", *others))):
        pytest.skip("node or one of its packages is not installed: run .ci/install-peers")
    return HOME / "node" / "node_modules"


@contextmanager
def chromium():
    """The Chromium on PATH, driven by Playwright, with its calls home switched off."""
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    found = os.environ.get("DOWNWIND_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not found:
        pytest.skip("Chromium is not installed: run .ci/install-peers, or set DOWNWIND_CHROMIUM")
    quiet = "gpu quic background-networking component-update sync"
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=found, args=[f"--disable-{one}" for one in quiet.split()])
        try:
            yield browser
        finally:
            browser.close()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class PostgresServer:
    """Listens on loopback, with pg_stat_statements loaded. `stop` and `start` keep its data and its port."""

    def __init__(self, initdb, folder):
        self.folder, self.port = Path(folder), free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self._initdb, self._numbers = Path(initdb).resolve(), itertools.count(1)
        # PostgreSQL refuses to run as root, and nobody else may enter pytest's folders.
        self._user = "nobody" if os.getuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")

    def _run(self, program, *args, check=True):
        command = [self._initdb.with_name(program), "-D", "data", *args]
        subprocess.run(command, cwd=self.folder, user=self._user, check=check, capture_output=True)

    def start(self, *settings):
        """Each setting is `name=value`."""
        usual = "listen_addresses=127.0.0.1 unix_socket_directories='' shared_preload_libraries=pg_stat_statements"
        options = " ".join(f"-c {one}" for one in (*usual.split(), "fsync=off", "wal_level=logical", *settings))
        self._run("pg_ctl", "-l", "log", "-w", "start", "-o", f"-p {self.port} {options}")

    def stop(self, mode="immediate"):
        self._run("pg_ctl", "-m", mode, "-w", "stop", check=False)

    def connect(self, url=None):
        import psycopg

        return psycopg.connect(url or self.url, autocommit=True)

    def database(self):
        """The URL of a new, empty database."""
        name = f"test_{next(self._numbers)}"
        with self.connect() as connection:
            connection.execute(f"create database {name}")
        return f"{self.url.rpartition('/')[0]}/{name}"


@contextmanager
def postgres_server(*settings):
    """A server of its own. The fixtures `postgres_server` and `postgres_url` share one, which must be left running."""
    pytest.importorskip("psycopg", reason="psycopg is not installed")
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    if not found:
        pytest.skip("PostgreSQL is not installed: run .ci/install-peers")
    with tempfile.TemporaryDirectory() as folder:
        server = PostgresServer(found, folder)
        try:
            server.start(*settings)
            yield server
        finally:
            server.stop()


_BROKER = """
import sys
from confluent_kafka import Producer
host = Producer({"test.mock.num.brokers": 3, "log_level": 0, "enable.metrics.push": False})
print(",".join(f"{one.host}:{one.port}" for one in host.list_topics(timeout=30).brokers.values()), flush=True)
sys.stdin.read()
"""


@contextmanager
def kafka():
    """The `bootstrap.servers` of librdkafka's mock cluster. A topic is made when first used, with four partitions."""
    with kafka_broker() as (servers, _):
        yield servers


@contextmanager
def kafka_broker():
    """The same, with its process, which SIGSTOP pauses."""
    pytest.importorskip("confluent_kafka", reason="confluent-kafka is not installed")
    command = [sys.executable, "-c", _BROKER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as broker:
        try:
            servers = broker.stdout.readline().strip()
            assert servers, "the mock cluster did not start"
            yield servers, broker
        finally:
            broker.kill()
