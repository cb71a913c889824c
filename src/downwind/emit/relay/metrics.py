"""What a relay has done and what waits for it, as Prometheus text."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from downwind.emit.relay.source import Backlog, OutboxTable
from downwind.model.errors import DownwindError
from downwind.model.prometheus import family

_WINDOW = 60
_BACKLOG = {
    "rows": ("downwind_outbox_backlog", "Rows in the outbox."),
    "oldest_seconds": ("downwind_outbox_oldest_seconds", "Age of the oldest row."),
    "parked": ("downwind_outbox_parked", "Rows that wait for `downwind outbox replay`."),
    "held": ("downwind_outbox_held", "Rows behind a parked or retrying row of their key."),
}


class Counts:
    def __init__(self) -> None:
        self.delivered = self.parked = self.failures = 0
        self.up = True
        self._started = time.monotonic()
        self._seconds: deque[list[int]] = deque(maxlen=_WINDOW + 1)

    def add_delivered(self, count: int) -> None:
        self.delivered += count
        second = int(time.monotonic())
        if not self._seconds or self._seconds[-1][0] != second:
            self._seconds.append([second, 0])
        self._seconds[-1][1] += count

    @property
    def rate(self) -> float:
        now = time.monotonic()
        recent = sum(count for second, count in list(self._seconds) if second >= now - _WINDOW)
        return recent / min(max(now - self._started, 1), _WINDOW)


def backlog_text(backlog: list[Backlog]) -> str:
    """Over all subjects, so that an empty outbox is a zero and not a missing series."""
    families = []
    for field, (name, about) in _BACKLOG.items():
        values = [0, *(getattr(one, field) for one in backlog)]
        families.append(family(name, about, [({}, max(values) if field == "oldest_seconds" else sum(values))]))
    return "".join(families)


def relay_text(counts: Counts) -> str:
    figures = (
        ("delivered_total", "Events that the destination acknowledged.", counts.delivered),
        ("events_per_second", "Deliveries over the last minute.", round(counts.rate, 3)),
        ("parked_total", "Events that this relay parked.", counts.parked),
        ("failures_total", "Sends and database calls that are tried again.", counts.failures),
        ("up", "0 while the relay backs off.", int(counts.up)),
    )
    return "".join(family(f"downwind_relay_{name}", about, [({}, value)]) for name, about, value in figures)


@contextmanager
def serving(address: str, counts: Counts, source: OutboxTable) -> Iterator[str]:
    """Serves them at `[HOST:]PORT`, and gives their URL. `source` is not the relay's, which may be busy for long."""
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    turn = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            if self.path.partition("?")[0] != "/metrics":
                return self.send_error(404)
            try:
                with turn:
                    waiting = backlog_text(source.backlog())
            except DownwindError:
                waiting = ""  # A backlog that is not known is left out. Zero would be a lie.
            body = (relay_text(counts) + waiting).encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
            return None

        def log_message(self, *_: object) -> None:
            """A scrape is no news."""

    class Server(ThreadingHTTPServer):
        def handle_error(self, *_: object) -> None:
            """Nor is a scraper that hangs up."""

    host, _, port = address.rpartition(":")
    try:
        server = Server((host or "127.0.0.1", int(port)), Handler)
    except (OSError, ValueError, OverflowError) as error:
        reason = error.strerror if isinstance(error, OSError) else "that is no port"
        raise DownwindError(
            f"Metrics cannot be served at `{address}`: {reason}. Give a free PORT or HOST:PORT."
        ) from None
    threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
    try:
        yield f"http://{host or '127.0.0.1'}:{server.server_port}/metrics"
    finally:
        server.shutdown()
        server.server_close()
