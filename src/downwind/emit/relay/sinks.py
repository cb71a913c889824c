"""Chooses the destination that an address names."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from downwind.emit.relay.rows import Sink
from downwind.emit.relay.schema_ids import SchemaIds
from downwind.model.errors import DownwindError


def open_sink(
    address: str, settings: Sequence[str], directory: Path, timeout: float, ids: SchemaIds | None = None
) -> Sink:
    """`settings` are `NAME=VALUE`: librdkafka's properties, or HTTP headers."""
    scheme, marked, rest = address.partition("://")
    scheme, options = scheme.lower() if marked else "file", dict(map(_setting, settings))
    if scheme == "kafka":
        from downwind.emit.relay.kafka import KafkaSink

        return KafkaSink(rest.rstrip("/"), options, timeout, ids)
    if scheme in ("http", "https"):
        from downwind.emit.relay.http import HttpSink

        return HttpSink(address, options, timeout)
    # A broker's address with no scheme must not empty the outbox into a file of that name.
    if scheme != "file" or not address or (not marked and re.search(r":\d+(/|,|$)|^(kafka|https?):", address)):
        raise DownwindError("`--to` takes kafka://HOST:PORT, an http:// or https:// URL, or the path of a file.")
    if address == "-":
        raise DownwindError("A pipe cannot acknowledge an event. Give `--to` a file, and follow that with `tail -f`.")
    if options:
        raise DownwindError("`--set` is for Kafka and HTTP. Leave it out for a file.")
    from downwind.emit.relay.file import FileSink

    return FileSink(directory / (rest if marked else address))


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not re.fullmatch(r"[\w.-]+", name.strip(), re.ASCII):
        raise DownwindError("`--set` takes NAME=VALUE, such as `security.protocol=SSL` or `Authorization=${TOKEN}`.")

    def from_environment(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise DownwindError(f"`--set {name}` needs the environment variable {found[1]}. Set it.")
        return os.environ[found[1]]

    return name.strip(), re.sub(r"\$\{(\w+)\}", from_environment, value).strip()
