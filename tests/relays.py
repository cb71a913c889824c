"""Relay processes, and destinations that can be made to fail."""

import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def start_relay(url, destination, *options, stderr=subprocess.PIPE):
    command = [sys.executable, "-m", "downwind", "relay", "--db", url, "--to", str(destination), *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True)


@contextmanager
def running_relay(*args):
    with start_relay(*args) as relay:
        try:
            yield relay
        finally:
            relay.kill()


def wait_until(holds, seconds=60):
    end = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.02)


@contextmanager
def endpoint(answer=lambda event: 200):
    """A server whose `taken` lists the headers and the event of each request that `answer` gave a 2xx."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = answer(event)
            if status < 300:
                server.taken.append((self.headers, event))
            self.send_response(status)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

        def handle_error(self, request, client_address):
            # A relay that is killed resets its connections, perhaps in the middle of a body.
            if not isinstance(sys.exception(), ConnectionError | json.JSONDecodeError):
                raise

    with Server(("127.0.0.1", 0), Handler) as server:
        server.taken, server.url = [], f"http://127.0.0.1:{server.server_port}/events"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def consumed(servers, topic):
    """Every message of a topic, each partition's in order."""
    from confluent_kafka import Consumer, TopicPartition

    settings = {"group.id": "tests", "enable.partition.eof": True, "enable.auto.commit": False, "fetch.wait.max.ms": 10}
    consumer = Consumer(settings | {"bootstrap.servers": servers, "log_level": 0, "enable.metrics.push": False})
    try:
        left, messages = set(consumer.list_topics(topic, timeout=30).topics[topic].partitions), []
        assert all(consumer.get_watermark_offsets(TopicPartition(topic, one), 30)[0] == 0 for one in left), "truncated"
        consumer.assign([TopicPartition(topic, one, 0) for one in left])
        while left:
            message = consumer.poll(30)
            if message.error():
                left.discard(message.partition())
            else:
                messages.append(message)
        return messages
    finally:
        consumer.close()
