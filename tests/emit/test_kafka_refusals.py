"""The mock broker is told to answer with errors, through the part of librdkafka that its Python client leaves out."""

import ctypes
import json
from ctypes import c_char_p, c_int, c_int16, c_size_t, c_void_p
from pathlib import Path

import pytest

from relays import consumed
from support import downwind

kafka = pytest.importorskip("confluent_kafka")
Error = kafka.KafkaError
PRODUCE = 0


class Broker:
    def __init__(self):
        self._library = ctypes.CDLL(str(next(Path(kafka.__file__).parent.glob("cimpl*.so"))))
        settings = self._call("conf_new")
        self._call("conf_set", settings, b"log_level", b"0", None, c_size_t(0))
        self._host = self._call("new", c_int(0), settings, None, c_size_t(0))
        self._cluster = self._call("mock_cluster_new", self._host, c_int(1))
        self.servers = ctypes.cast(self._call("mock_cluster_bootstraps", self._cluster), c_char_p).value.decode()

    def _call(self, name, *args):
        function = getattr(self._library, f"rd_kafka_{name}")
        function.restype = c_void_p
        return c_void_p(function(*args))

    def answer(self, *codes):
        """The next produce requests get these."""
        listed = (c_int * len(codes))(*codes)
        self._call("mock_push_request_errors_array", self._cluster, c_int16(PRODUCE), c_size_t(len(codes)), listed)

    def spoil(self, topic, code):
        self._call("mock_topic_set_error", self._cluster, topic.encode(), c_int(code))

    def close(self):
        self._call("mock_cluster_destroy", self._cluster)
        self._call("destroy", self._host)


@pytest.fixture
def broker():
    broker = Broker()
    yield broker
    broker.close()


def relayed(sqlite, broker, *options):
    run = downwind("relay", "--db", sqlite.url, "--to", f"kafka://{broker.servers}", "--once", *options)
    assert run.code != 2, run.err
    stuck = downwind("outbox", "--db", sqlite.url, "--format", "json").json["stuck"]
    sent = [json.loads(one.value())["n"] for one in consumed(broker.servers, "ticks")]
    return sent, {one["id"]: one["reason"] for one in stuck if one["parked"]}


def test_the_culprit_of_a_refused_batch_is_found(sqlite, ticks, broker):
    ids = sqlite.fill(ticks(), "aaaa")
    broker.answer(Error.MSG_SIZE_TOO_LARGE, Error.NO_ERROR, Error.MSG_SIZE_TOO_LARGE)
    sent, parked = relayed(sqlite, broker, "--set", "batch.num.messages=4", "--set", "linger.ms=500")
    assert (sent, list(parked)) == ([0], [ids[1]])
    assert "too large" in parked[ids[1]]


@pytest.mark.parametrize("code", [Error.INVALID_RECORD, Error.NOT_ENOUGH_REPLICAS, Error.UNKNOWN])
def test_no_later_batch_overtakes_one_that_failed(sqlite, ticks, broker, code):
    sqlite.fill(ticks(), "a" * 60)
    broker.answer(Error.NO_ERROR, code)
    sent, parked = relayed(sqlite, broker, "--set", "batch.num.messages=5")
    assert (list(dict.fromkeys(sent)), parked) == (list(range(60)), {})


@pytest.mark.parametrize("code", [Error.TOPIC_AUTHORIZATION_FAILED, Error.UNKNOWN_TOPIC_OR_PART])
def test_a_topic_that_cannot_be_written_holds_back_no_other(sqlite, ticks, broker, code):
    broker.spoil("closed", code)
    ids = sqlite.fill(ticks("closed"), "a")
    sqlite.fill(ticks(), "ab")
    sent, parked = relayed(sqlite, broker, "--timeout", 2)
    assert (sent, list(parked)) == ([1], ids)
