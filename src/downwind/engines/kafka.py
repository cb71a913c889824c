"""The newest messages of a topic, as JSON Lines for DuckDB. It joins no group and commits no offset."""

import os
import time
from array import array
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from downwind.engines import scans
from downwind.engines.connect import DuckDb
from downwind.engines.duck import DuckEngine
from downwind.engines.messages import PATIENCE, Decoder
from downwind.engines.table import Spot, Table, Wanted, extra
from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.text import plural
from downwind.store.postgres import redacted

_OPTIONS = ("messages", "schema", "registry")
_SETTING = "DOWNWIND_KAFKA_"
_MESSAGES = 100_000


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
        self._decoder = Decoder(schema, options.get("registry") or os.environ.get("DOWNWIND_REGISTRY", ""), format)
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
        if "log.level" in settings:  # The one setting whose own name has an underscore.
            settings["log_level"] = settings.pop("log.level")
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
            self._topics = self._topics or self._consumer.list_topics(timeout=min(PATIENCE, self._time_limit)).topics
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
        if (error := self._topics[topic].error) is not None:
            raise self._library.KafkaException(error)
        # They honour `isolation.level`, so by default they end before the oldest open transaction.
        unread = {
            number: self._consumer.get_watermark_offsets(self._library.TopicPartition(topic, number), timeout=PATIENCE)
            for number in self._topics[topic].partitions
        }
        path = os.path.join(self.connection.scratch.name, f"{len(self._tables)}.jsonl")
        partitions, offsets, tombstones = array("q"), array("q"), 0
        with open(path, "wb") as file:
            for message in self._newest(topic, unread):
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
        if any(low < high for low, high in unread.values()):
            read = plural(len(offsets) + tombstones, "message")
            table.partial = f"only the newest {read} are read; `?messages=N` in the URL reads more"
            table.notes.append(table.partial)
        if tombstones:
            table.notes.append(f"{plural(tombstones, 'message')} with no value, which mark deletions, are skipped")
        return table

    def _newest(self, topic: str, unread: dict[int, tuple[int, int]]) -> Iterator[Any]:
        """Leaves in `unread` the offsets that it has not reached.

        Compaction, aborted transactions and their markers leave offsets with no message, so it goes back in steps.
        """
        deadline, found, passed = time.monotonic() + self._time_limit, 0, 0
        while found < self._most:
            # As many offsets as have so far given the messages that are still wanted, and not many times more.
            step = min((self._most - found) * passed // max(found, 1), 4 * passed) or self._most
            if not (starts := _window(unread, step)):
                return
            ends = {number: unread[number][1] for number in starts}
            passed += sum(ends.values()) - sum(starts.values())
            unread |= {number: (unread[number][0], start) for number, start in starts.items()}
            self._consumer.assign([self._library.TopicPartition(topic, *start) for start in starts.items()])
            for message in self._messages(ends, deadline):
                found += 1
                yield message

    def _messages(self, ends: dict[int, int], deadline: float) -> Iterator[Any]:
        """Of the assigned partitions, up to these offsets."""
        errors = self._library.KafkaError
        while ends:
            if time.monotonic() > deadline:
                raise DownwindError(f"{self.name} was not read within {self._time_limit:g} s. Raise `--time-limit`.")
            for message in self._consumer.consume(1000, 0.05):
                error, end = message.error(), ends.get(message.partition(), -1)
                # The client looks up its group although it never joins, and reads on if that is refused.
                if error and error.code() == errors.GROUP_AUTHORIZATION_FAILED:
                    continue
                if error and error.code() != errors._PARTITION_EOF:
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
