"""The newest messages of a topic, as JSON Lines for DuckDB. It joins no group and commits no offset."""

import io
import json
import os
import time
from array import array
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from downwind.engines import scans
from downwind.engines.connect import DuckDb
from downwind.engines.duck import DuckEngine
from downwind.engines.records import as_json
from downwind.engines.table import Spot, Table, Wanted, extra
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.text import decode, plural
from downwind.store.postgres import reason, redacted

_OPTIONS = ("messages", "schema", "registry")
_SETTING = "DOWNWIND_KAFKA_"
_MESSAGES = 100_000
_PATIENCE = 15.0
# A tab is space between tokens and no more allowed inside a string than a line break is.
_ONE_LINE = bytes.maketrans(b"\r\n", b"\t\t")
_BROKEN = b"!"


class Kafka(DuckEngine):
    def __init__(self, url: str, directory: str, time_limit: float, format: str = "") -> None:
        """`kafka://HOST:PORT[,HOST:PORT][/TOPIC][?messages=N&schema=FILE.avsc&registry=URL]`"""
        self._library = extra("confluent_kafka", "kafka", "Kafka")
        parts = urlsplit(url)
        self._topic, self._time_limit = unquote(parts.path.strip("/")), time_limit
        self.name, self.single = redacted(url.partition("?")[0]), bool(self._topic)
        options = dict(parse_qsl(parts.query))
        for key in options.keys() - set(_OPTIONS):
            raise DownwindError(
                f"A Kafka URL takes {', '.join(_OPTIONS)}, and not `{key}`.{did_you_mean(key, _OPTIONS)}"
            )
        if not (most := options.get("messages", str(_MESSAGES))).isdecimal() or not int(most):
            raise DownwindError(f"`messages={most}` is not a count. Give one such as messages=10000.")
        if "@" in parts.netloc:
            raise DownwindError(
                f"Give Kafka's user and password in {_SETTING}SASL_USERNAME and {_SETTING}SASL_PASSWORD."
            )
        self._most = int(most)
        schema = os.path.join(directory, options["schema"]) if "schema" in options else ""
        self._decoder = _Decoder(schema, options.get("registry") or os.environ.get("DOWNWIND_REGISTRY", ""), format)
        self._errors: list[str] = []
        settings: dict[str, Any] = {
            name.removeprefix(_SETTING).lower().replace("_", "."): value
            for name, value in os.environ.items()
            if name.startswith(_SETTING)
        }
        settings = {"group.id": "downwind-test", "log_level": 0, "fetch.wait.max.ms": 50} | settings
        settings |= {"bootstrap.servers": parts.netloc, "enable.auto.commit": False, "enable.auto.offset.store": False}
        settings |= {"enable.partition.eof": True, "allow.auto.create.topics": False, "enable.metrics.push": False}
        settings |= {"auto.offset.reset": "earliest", "error_cb": lambda error: self._errors.append(error.str())}
        try:
            self._consumer = self._library.Consumer(settings)
        except self._library.KafkaException as error:
            raise DownwindError(f"Kafka refuses a {_SETTING} variable: {error.args[0].str()}.") from None
        self.connection = DuckDb()
        self._tables: dict[str, Table] = {}
        self._topics: dict[str, Any] = {}

    def names(self) -> list[str]:
        return list(self._topics)

    def table(self, wanted: Wanted) -> Table | None:
        names = [name.removeprefix("kafka:") for name in wanted.names]
        try:
            self._topics = self._topics or self._consumer.list_topics(timeout=min(_PATIENCE, self._time_limit)).topics
            if self._topic and self._topic not in self._topics:
                raise DownwindError(f"There is no topic at {self.name}.{did_you_mean(self._topic, self._topics)}")
            names = [self._topic] * (wanted.alone or self._topic in names) if self._topic else names
            topic = next((name for name in names if name in self._topics), None)
            if topic and topic not in self._tables:
                self._tables[topic] = self._read(topic)
        except self._library.KafkaException as error:
            self._consumer.poll(0)
            why = self._errors[0] if self._errors else error.args[0].str()
            raise DownwindError(f"{self.name} cannot be read: {why}. Check the address and {_SETTING}*.") from None
        return self._tables[topic] if topic else None

    def _read(self, topic: str) -> Table:
        place = self._library.TopicPartition
        ends = {
            number: self._consumer.get_watermark_offsets(place(topic, number), timeout=_PATIENCE)
            for number in self._topics[topic].partitions
        }
        starts = _window(ends, self._most)
        path = os.path.join(self.connection.scratch.name, f"{len(self._tables)}.jsonl")
        partitions, offsets, tombstones = array("q"), array("q"), 0
        self._consumer.assign([place(topic, number, start) for number, start in starts.items()])
        with open(path, "wb") as file:
            for message in self._messages({number: ends[number][1] for number in starts}):
                if (value := message.value()) is None:
                    tombstones += 1
                    continue
                file.write(self._decoder.line(value) + b"\n")
                partitions.append(message.partition())
                offsets.append(message.offset())
        source = scans.json_scan([path], scans.LINES)
        table = scans.json_table(
            topic,
            source,
            lambda rows: [Spot(f"partition {partitions[row - 1]} offset {offsets[row - 1]}") for _, row in rows],
        )
        table.flaw = "something other than a JSON object or an Avro record"
        if any(starts.get(number, high) > low for number, (low, high) in ends.items()):
            table.partial = (
                f"only the newest {plural(self._most, 'message')} are read; `?messages=N` in the URL reads more"
            )
            table.notes.append(table.partial)
        if tombstones:
            table.notes.append(f"{plural(tombstones, 'message')} with no value, which mark deletions, are passed over")
        return table

    def _messages(self, ends: dict[int, int]) -> Iterator[Any]:
        """Up to the offsets at which the partitions ended when we began."""
        deadline = time.monotonic() + self._time_limit
        while ends:
            if time.monotonic() > deadline:
                raise DownwindError(f"{self.name} was not read within {self._time_limit:g} s. Raise `--time-limit`.")
            for message in self._consumer.consume(1000, 0.05):
                error, end = message.error(), ends.get(message.partition(), -1)
                if error and error.code() != self._library.KafkaError._PARTITION_EOF:
                    raise self._library.KafkaException(error)
                if not error and message.offset() < end:
                    yield message
                if error or message.offset() >= end - 1:
                    ends.pop(message.partition(), None)

    def close(self) -> None:
        self._consumer.close()
        super().close()


def _window(ends: dict[int, tuple[int, int]], most: int) -> dict[int, int]:
    """Where to start in each partition. What a short one cannot give is taken from the others."""
    starts = {}
    for done, number in enumerate(sorted(ends, key=lambda one: ends[one][1] - ends[one][0])):
        low, high = ends[number]
        if share := min(high - low, most // (len(ends) - done)):
            starts[number], most = high - share, most - share
    return starts


class _Decoder:
    """A registry's framing is a zero byte and a schema's id."""

    def __init__(self, schema_file: str, registry: str, format: str) -> None:
        self._registry, self._format = registry, format.lower()
        self._schemas: dict[int, Any] = {}
        self._schema = None
        if self._format not in ("", "json", "avro"):
            raise DownwindError(f"Messages in {format} cannot be tested. JSON and Avro can.")
        if schema_file:
            try:
                with open(schema_file, "rb") as file:
                    self._schema = _avro_schema(decode(file.read()), schema_file, [])
            except OSError as error:
                raise DownwindError(f"{schema_file} cannot be read: {error.strerror}.") from None

    def line(self, value: bytes) -> bytes:
        framed = len(value) > 5 and value[0] == 0
        if self._schema:
            # Avro with no framing may start with a zero too.
            return (framed and _avro(value[5:], self._schema)) or _avro(value, self._schema) or _BROKEN
        if framed and self._registry and (schema := self._registered(int.from_bytes(value[1:5]))):
            return _avro(value[5:], schema) or _BROKEN
        text = (value[5:] if framed else value).removeprefix(b"\xef\xbb\xbf").strip()
        if text[:1] != b"{" and not self._registry and (self._format == "avro" or (framed and not self._format)):
            raise DownwindError(
                "Avro messages need their schema. Set DOWNWIND_REGISTRY to the registry's URL, "
                "or add `?schema=FILE.avsc` to Kafka's."
            )
        return text.translate(_ONE_LINE) or _BROKEN

    def _registered(self, number: int) -> Any:
        """None if it is not Avro, or if the registry has no such id."""
        if number not in self._schemas:
            found = self._get(f"schemas/ids/{number}")
            if found.get("schemaType") == "PROTOBUF":
                raise DownwindError(f"Schema {number} is Protobuf. Messages in JSON and Avro can be tested.")
            is_avro = found and found.get("schemaType", "AVRO") == "AVRO"
            name = f"The registry's schema {number}"
            self._schemas[number] = _avro_schema(found["schema"], name, self._named(found)) if is_avro else None
        return self._schemas[number]

    def _named(self, found: dict[str, Any], depth: int = 0) -> list[str]:
        """The schemas that one refers to, each after those that it needs."""
        texts = []
        for one in found.get("references") or () if depth < 20 else ():
            from urllib.parse import quote

            inner = self._get(f"subjects/{quote(one['subject'], safe='')}/versions/{int(one['version'])}")
            texts += [*self._named(inner, depth + 1), inner.get("schema", "")]
        return list(dict.fromkeys(texts))

    def _get(self, path: str) -> dict[str, Any]:
        import base64
        from urllib import error, request

        parts = urlsplit(self._registry)
        who, _, host = parts.netloc.rpartition("@")
        if parts.scheme not in ("http", "https"):
            raise DownwindError(f"The registry {redacted(self._registry)} is not an http:// or https:// URL.")
        asked = request.Request(f"{parts.scheme}://{host}{parts.path.rstrip('/')}/{path}")
        if who:
            asked.add_unredirected_header("Authorization", "Basic " + base64.b64encode(unquote(who).encode()).decode())
        try:
            with request.urlopen(asked, timeout=_PATIENCE) as answer:
                return dict(json.load(answer))
        except (OSError, ValueError, TypeError) as fault:
            if isinstance(fault, error.HTTPError) and fault.code == 404 and b"4040" in fault.read():
                return {}
            why = reason(fault, self._registry)
            raise DownwindError(f"The registry {redacted(self._registry)} cannot be read: {why}.") from None


def _avro_schema(text: str, name: str, needed: list[str]) -> Any:
    fastavro = extra("fastavro", "kafka", "Avro")
    named: dict[str, Any] = {}
    try:
        return [fastavro.parse_schema(json.loads(one), named) for one in (*needed, text)][-1]
    except Exception as error:  # It has errors of its own, and lets others through.
        raise DownwindError(f"{name} is not an Avro schema: {error}.") from None


def _avro(value: bytes, schema: Any) -> bytes | None:
    import fastavro

    stream = io.BytesIO(value)
    try:
        record = fastavro.schemaless_reader(stream, schema)
    except Exception:  # Bytes that are not this schema's trip it up anywhere.
        return None
    return None if stream.read(1) else as_json(record)
