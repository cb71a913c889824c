"""POSTs each event to an endpoint. Keys go side by side, and the events of one key one after another."""

import base64
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from queue import SimpleQueue
from urllib.parse import quote, unquote, urlsplit

from downwind.emit.relay.rows import Outcome, Row, Stop
from downwind.model.errors import DownwindError
from downwind.model.version import __version__

_CONNECTIONS = 8
#: When this many events of a subject have failed and none has passed, the rest of the batch's are put off.
_PROBES = 8
# The endpoint has looked at this event and will never take it.
_REFUSALS = (400, 413, 415, 422, 431)
# These are about the endpoint, or our right to use it. Any other failure may be about either it or the event.
_OUTAGES = (401, 405, 407, 429, 503)
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class HttpSink:
    def __init__(self, address: str, headers: dict[str, str], timeout: float) -> None:
        try:
            url = urlsplit(address)
            kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
            host, port = (url.hostname or "").encode("idna").decode(), url.port or kind.default_port
            connections = [kind(host, port, timeout=timeout) for _ in range(_CONNECTIONS)]
        except (ValueError, HTTPException):
            host = ""
        if not host:
            raise DownwindError("`--to` is not a URL that can be used. Write it as https://host:port/path.")
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise DownwindError("A header given with `--set` must be ASCII text on one line.")
        # A webhook's path is often its secret.
        self.name = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
        self._target = quote((url.path or "/") + (f"?{url.query}" if url.query else ""), safe="%/?:@!$&'()*+,;=[]")
        self._headers = {"Content-Type": "application/json", "User-Agent": f"downwind/{__version__}"}
        if url.username:
            pair = f"{unquote(url.username)}:{unquote(url.password or '')}"
            self._headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        self._headers |= {name.title(): value for name, value in headers.items()}
        self._timeout, self._connections = timeout, connections
        self._pool = ThreadPoolExecutor(_CONNECTIONS)

    def send(self, rows: Sequence[Row], stop: Stop, *, thorough: bool = False) -> Outcome:
        waiting: SimpleQueue[list[Row] | None] = SimpleQueue()
        for run in (*_runs(rows), *[None] * _CONNECTIONS):
            waiting.put(run)
        outcome, deadline = Outcome(), time.monotonic() + self._timeout
        failures: dict[str, list[str]] = {row.subject: [] for row in rows}
        working, unsent = set[str](), list[Row]()

        def is_failing(subject: str) -> bool:
            return not thorough and len(failures[subject]) >= _PROBES and subject not in working

        def work(connection: HTTPConnection) -> None:
            while run := waiting.get():
                for row in run:
                    if outcome.down or stop.asked or time.monotonic() > deadline or is_failing(row.subject):
                        unsent.append(row)
                        break
                    if not self._deliver(connection, row, outcome):
                        failures[row.subject] += filter(None, [outcome.failed.get(row.seq)])
                        break
                    working.add(row.subject)

        list(self._pool.map(work, self._connections))
        outcome.put_off = {
            row.seq: f"Other events of its subject fail: {failures[row.subject][0]}"
            for row in unsent
            if is_failing(row.subject)
        }
        return outcome

    def _deliver(self, connection: HTTPConnection, row: Row, outcome: Outcome) -> bool:
        try:
            status, retry_after = self._post(connection, row)
        except (TimeoutError, ConnectionResetError, HTTPException):
            outcome.failed[row.seq] = f"{self.name} gave no answer that can be read within {self._timeout:g} s."
            return False
        except OSError as error:
            outcome.down = f"{self.name} cannot be reached: {error.strerror or error}."
            return False
        if 200 <= status < 300:
            outcome.acknowledged.add(row.seq)
            return True
        # The body stays out of it: it may repeat classified values.
        answer = f"{self.name} answered {status} {_PHRASES.get(status, '')}".rstrip() + "."
        if status in _REFUSALS:
            outcome.refused[row.seq] = answer
        elif status < 400:
            outcome.down = f"{answer} Redirects are not followed: give `--to` the final URL."
        elif status in _OUTAGES:
            outcome.down = answer
            outcome.pause = _seconds(retry_after)
        else:
            outcome.failed[row.seq] = answer
        return False

    def _post(self, connection: HTTPConnection, row: Row) -> tuple[int, str]:
        stated = {"Idempotency-Key": row.id, "Downwind-Subject": row.subject, "Downwind-Version": row.version}
        stated |= {"Downwind-Time": row.time} | ({} if row.key is None else {"Downwind-Key": row.key})
        headers: dict[str, str | bytes] = {name.title(): value.encode() for name, value in (row.headers or {}).items()}
        headers |= self._headers | {name: quote(value, safe=":/@+") for name, value in stated.items()}
        while True:
            reused = connection.sock is not None
            try:
                try:
                    connection.request("POST", self._target, row.payload.encode(), headers)
                except (BrokenPipeError, ConnectionResetError):
                    # A server may answer 413 and hang up before it has read the body.
                    if connection.sock is None:
                        raise
                with connection.getresponse() as response:
                    response.read(1 << 16)
                    if not response.isclosed():
                        connection.close()
                    return response.status, response.getheader("Retry-After", "")
            except (OSError, HTTPException) as error:
                connection.close()
                # The server may have closed a connection that lay idle.
                if not reused or isinstance(error, TimeoutError):
                    raise

    def close(self) -> None:
        self._pool.shutdown()
        for connection in self._connections:
            connection.close()


def _runs(rows: Sequence[Row]) -> list[list[Row]]:
    """Each key's rows. First come a few from all over each subject, by which it is judged, and last what has failed."""
    runs: dict[object, list[Row]] = {}
    for row in rows:
        runs.setdefault(row.seq if row.key is None else row.key, []).append(row)
    alike: dict[tuple[str, int], list[list[Row]]] = {}
    for run in runs.values():
        alike.setdefault((run[0].subject, run[0].attempts), []).append(run)
    probes = {own[n * (len(own) - 1) // (_PROBES - 1)][0].seq for own in alike.values() for n in range(_PROBES)}
    return sorted(runs.values(), key=lambda run: (run[0].attempts, run[0].seq not in probes))


def _seconds(retry_after: str) -> float:
    """The header holds seconds or a date."""
    if retry_after.isascii() and retry_after.isdigit():
        return float(retry_after)
    try:
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return 0
