"""Other people's tools, which judge what Downwind writes. A test skips where its tool is not installed."""

import glob
import os
import shutil
import subprocess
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


def needs_zod():
    """The folder that holds Zod and TypeScript."""
    if not (shutil.which("node") and (HOME / "node" / "node_modules" / "zod").is_dir()):
        pytest.skip("node or Zod is not installed: run .ci/install-peers")
    return HOME / "node" / "node_modules"


@contextmanager
def postgres():
    """A connection to a server of its own, which listens only on a socket in a new folder."""
    psycopg = pytest.importorskip("psycopg", reason="psycopg is not installed")
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    if not found:
        pytest.skip("PostgreSQL is not installed: run .ci/install-peers")
    # PostgreSQL refuses to run as root, and nobody else may enter pytest's folders.
    user = "nobody" if os.getuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *args):
            command = [Path(found).resolve().with_name(program), "-D", "data", *args]
            subprocess.run(command, cwd=folder, user=user, check=True, capture_output=True)

        if user:
            shutil.chown(folder, user)
        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        run("pg_ctl", "-l", "log", "-w", "start", "-o", f"-c listen_addresses='' -k {folder} -c fsync=off")
        try:
            with psycopg.connect(host=folder, user="postgres", autocommit=True) as connection:
                yield connection
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
