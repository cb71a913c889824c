"""What passes between the outbox, the relay and a destination."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from msgspec import Struct

#: Which keys a batch is taken from: all that may go, those that have not failed, or those that are due another try.
Among = Literal["all", "fresh", "retries"]


class Row(Struct, gc=False):
    seq: int
    id: str
    subject: str
    key: str | None
    version: str
    payload: str
    #: As the table has them. The relay reads them into `headers`.
    header_text: str | None
    time: str
    format: int
    attempts: int
    headers: dict[str, str] | None = None


@dataclass(slots=True)
class Outcome:
    """What became of a batch, by `seq`. A row that is named nowhere stays as it was."""

    acknowledged: set[int] = field(default_factory=set)
    #: These can never be delivered as they are.
    refused: dict[int, str] = field(default_factory=dict)
    #: These failed, and the fault may be the row's or the destination's.
    failed: dict[int, str] = field(default_factory=dict)
    #: These were not sent, for a reason that concerns their whole subject.
    put_off: dict[int, str] = field(default_factory=dict)
    #: Why the destination takes nothing at present, and how many seconds it asked to be left alone.
    down: str = ""
    pause: float = 0.0


class Hold(Struct, frozen=True):
    """A row that holds back its key: for `seconds`, or with None until someone replays it."""

    seq: int
    error: str
    seconds: float | None
    #: Otherwise it was only put off, and keeps its attempts and any reason that it has.
    was_tried: bool = True


class Stop:
    """A flag that a signal handler may set. An Event's lock could be held by the code that the signal interrupts."""

    def __init__(self) -> None:
        self.asked = False

    def ask(self, *_: object) -> None:
        self.asked = True

    def sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while not self.asked and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, 0.05))


class Sink(Protocol):
    #: For people, with no secret in it.
    name: str

    def send(self, rows: Sequence[Row], stop: Stop, *, thorough: bool = False) -> Outcome:
        """Deliver in order. No row may arrive unless those of its key before it have.

        Unless it is `thorough`, it may judge a subject by a few rows, and put off the rest.
        """

    def close(self) -> None: ...
