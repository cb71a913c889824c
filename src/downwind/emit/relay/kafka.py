"""Produces each event to the topic that its subject names, and waits for every replica in sync."""

import re
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from downwind.emit.relay.rows import Outcome, Row, Stop
from downwind.emit.relay.schema_ids import HEADER, SchemaIds
from downwind.model.errors import DownwindError

try:
    from confluent_kafka import KafkaError, KafkaException, Producer
except ImportError:
    raise DownwindError("Kafka needs confluent-kafka. Run `pip install 'downwind[kafka]'`.") from None

# A message that failed while a later one went through would reorder a key. So the client never gives one up by itself,
# and it stops altogether at the first that the broker refuses.
_FIXED = {
    "enable.idempotence": True,
    "enable.gapless.guarantee": True,
    "acks": "all",
    "message.timeout.ms": 0,
    "max.in.flight.requests.per.connection": 1,
}
_ALIASES = ("request.required.acks", "delivery.timeout.ms", "max.in.flight", "retries", "message.send.max.retries")
_ALSO_OURS = (*_ALIASES, "transactional.id", "delivery.report.only.error", "bootstrap.servers", "metadata.broker.list")
# The partitioner is that of Java's client and Debezium, so that a key keeps its partition when they take over.
_DEFAULTS = {"partitioner": "murmur2_random", "client.id": "downwind", "log_level": 0, "enable.metrics.push": False}
_TOPIC = re.compile(r"(?!\.\.?$)[A-Za-z0-9._-]{1,249}")
_REFUSALS = (
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.RECORD_LIST_TOO_LARGE,
    KafkaError.INVALID_RECORD,
    KafkaError.INVALID_MSG,
    KafkaError.TOPIC_EXCEPTION,
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
)
_UNKNOWN = (KafkaError.UNKNOWN_TOPIC_OR_PART, KafkaError._UNKNOWN_TOPIC)
_PURGED = (KafkaError._PURGE_QUEUE, KafkaError._PURGE_INFLIGHT)
#: Seconds that a relay which is told to stop still waits for acknowledgements.
_GRACE = 2.0


class KafkaSink:
    def __init__(self, servers: str, options: dict[str, str], timeout: float, ids: SchemaIds | None = None) -> None:
        if not re.fullmatch(r"[\w.:,\[\]-]+", servers):
            raise DownwindError(
                "Write Kafka's address as kafka://HOST:PORT,HOST:PORT. Subjects name the topics, and `--set` logs in."
            )
        for name in (name for name in options if name.removeprefix("topic.") in (*_FIXED, *_ALSO_OURS)):
            raise DownwindError(f"The relay sets `{name}` itself, because its guarantees rest on that. Leave it out.")
        self.name, self._timeout = f"kafka://{servers}", timeout
        self._config: dict[str, Any] = _DEFAULTS | options | _FIXED | {"bootstrap.servers": servers}
        self._complaint, self._ids = "", ids
        #: What tells a consumer the schema of each subject and contract version in this batch.
        self._marks: dict[tuple[str, str], bytes] = {}
        self._topics: set[str] = set()
        self._missing_since: dict[str, float] = {}
        #: The broker refuses whole batches. These rows were in one, and go alone until the culprit shows.
        self._suspects: set[int] = set()
        try:
            self._producer: Any = self._connect()
        except KafkaException as error:
            raise DownwindError(f"Kafka's client refuses a `--set`: {error.args[0].str().rstrip('.')}.") from None

    def _connect(self) -> Any:
        def complain(error: KafkaError) -> None:
            if error.code() != KafkaError._ALL_BROKERS_DOWN:
                self._complaint = re.sub(r" \(after .*", "", error.str())

        return Producer(self._config | {"error_cb": complain})

    def send(self, rows: Sequence[Row], stop: Stop, *, thorough: bool = False) -> Outcome:
        outcome, deadline = Outcome(), time.monotonic() + self._timeout
        if self._producer is None:
            self._producer = self._connect()
        rows = self._routable(rows, outcome, stop, deadline)
        stopped: set[str | None] = set()
        # Suspects are older than the other rows of their keys, but for a row that committed late.
        last = max((index for index, row in enumerate(rows) if row.seq in self._suspects), default=-1)
        for some in (*([row] for row in rows[: last + 1]), rows[last + 1 :]):
            if outcome.down or stop.asked or (last >= 0 and time.monotonic() > deadline):
                break
            self._produce(some, stopped, outcome, stop)
        return outcome

    def _routable(self, rows: Sequence[Row], outcome: Outcome, stop: Stop, deadline: float) -> Sequence[Row]:
        """Without the rows of topics that cannot be written, and those behind them."""
        faults = {}
        for topic in {row.subject for row in rows} - self._topics:
            if fault := self._topic_fault(topic, outcome, stop, deadline):
                faults[topic] = fault
            if outcome.down or stop.asked:
                return []
        if self._ids:
            self._marks = {}
            for subject, version in {(row.subject, row.version) for row in rows if row.subject not in faults}:
                try:
                    self._marks[subject, version] = self._ids.mark(subject, version)
                except DownwindError as error:
                    faults[subject] = outcome.put_off, str(error)
        if not faults:
            return rows
        routable, stopped = [], set()
        for row in rows:
            if row.key is not None and row.key in stopped:
                continue
            if row.subject in faults:
                verdicts, reason = faults[row.subject]
                verdicts[row.seq] = reason
                stopped.add(row.key)
            else:
                routable.append(row)
        return routable

    def _topic_fault(
        self, topic: str, outcome: Outcome, stop: Stop, deadline: float
    ) -> tuple[dict[int, str], str] | None:
        if not _TOPIC.fullmatch(topic):
            return outcome.refused, "Its subject cannot name a topic: Kafka allows letters, digits, `.`, `_` and `-`."
        wait = 1.0
        while True:
            try:
                error = self._producer.list_topics(topic, timeout=min(wait, self._timeout)).topics[topic].error
                break
            except (KafkaException, KeyError):
                wait = 3.0
                if stop.asked or time.monotonic() > deadline or not self._poll():
                    self._give_up(outcome)
                    return None
        if error is None:
            self._topics.add(topic)
            self._missing_since.pop(topic, None)
            return None
        # A broker that makes topics on demand says at first that it has none.
        missing = time.monotonic() - self._missing_since.setdefault(topic, time.monotonic())
        final = error.code() in _REFUSALS or (error.code() in _UNKNOWN and missing > self._timeout / 2)
        return outcome.refused if final else outcome.failed, f"The topic {topic} cannot be written: {error.str()}."

    def _produce(self, rows: Sequence[Row], stopped: set[str | None], outcome: Outcome, stop: Stop) -> None:
        if self._producer is None:
            self._producer = self._connect()
        errors: dict[int, Any] = {}
        acknowledge, produce, sent = outcome.acknowledged.add, self._producer.produce, []

        def report(seq: int, error: Any, _message: object) -> None:
            if error is None:
                acknowledge(seq)
            else:
                errors[seq] = error

        for row in rows:
            if stopped and row.key is not None and row.key in stopped:
                continue
            headers: list[tuple[str, str | bytes]] = [
                ("id", row.id),
                ("downwind-version", row.version),
                ("downwind-time", row.time),
            ]
            if row.headers:
                headers += row.headers.items()
            value: str | bytes = row.payload
            if self._ids and (mark := self._marks[row.subject, row.version]):
                if self._ids.as_prefix:
                    value = mark + row.payload.encode()
                else:
                    headers.append((HEADER, mark))
            try:
                produce(row.subject, value, row.key, on_delivery=partial(report, row.seq), headers=headers)
                sent.append(row)
            except BufferError:
                break
            except KafkaException as error:
                if error.args[0].code() not in _REFUSALS:
                    errors[row.seq] = error.args[0]
                    break
                outcome.refused[row.seq] = f"Kafka's client refuses it: {error.args[0].str()}."
                stopped.add(row.key)
        self._wait(stop)
        lost = [row for row in sent if row.seq not in outcome.acknowledged]
        if self._suspects:
            self._suspects -= {row.seq for row in rows}
        if not lost and not errors:
            self._complaint = ""
            return
        stopped.update(row.key for row in lost)
        self.close()
        refusals = {seq: error for seq, error in errors.items() if error.code() in _REFUSALS}
        if refusals and len(sent) == 1:
            outcome.refused |= {seq: f"The broker refuses it: {error.str()}." for seq, error in refusals.items()}
        elif refusals:
            self._suspects |= refusals.keys()
        else:
            self._complaint = next((one.str() for one in errors.values() if one.code() not in _PURGED), self._complaint)
            self._give_up(outcome)

    def _wait(self, stop: Stop) -> None:
        deadline = time.monotonic() + self._timeout
        while time.monotonic() < deadline and self._poll() and len(self._producer):
            if stop.asked:
                deadline = min(deadline, time.monotonic() + _GRACE)

    def _poll(self) -> bool:
        """False once the client has stopped for good."""
        try:
            self._producer.flush(0.1)
            self._producer.poll(0)
        except (KafkaException, SystemError):
            return False
        return True

    def _give_up(self, outcome: Outcome) -> None:
        self.close()
        reason = self._complaint or f"no answer in {self._timeout:g} s"
        outcome.down = f"{self.name} acknowledges nothing: {reason.rstrip('.')}."

    def close(self) -> None:
        """Nothing may stay queued in a client, to go out after the claim on its key has ended."""
        if self._producer is not None:
            self._producer.purge()
            for _ in range(3):
                if self._poll() and not len(self._producer):
                    break
        self._producer = None
        self._topics.clear()
