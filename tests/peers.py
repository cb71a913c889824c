"""Other people's tools, which judge what Downwind writes. A test skips where its tool is not installed."""

import os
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
