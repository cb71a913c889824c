"""For a producer's tests. `pytest_plugins = ["downwind.testing"]` brings in the fixture `emitted`."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pytest

from downwind.emit import emitter
from downwind.emit.connections import Values
from downwind.emit.examples import example, invalid_examples, valid_examples

__all__ = ["Emitted", "emitted", "example", "invalid_examples", "valid_examples"]


@dataclass(frozen=True, slots=True)
class Emitted:
    id: str
    subject: str
    key: str | None
    version: str
    #: As a consumer will read it.
    payload: dict[str, Any]
    headers: dict[str, str]


@pytest.fixture
def emitted() -> Iterator[list[Emitted]]:
    """Each event that an Emitter writes during the test, in order, whether or not its transaction commits."""
    events: list[Emitted] = []

    def watch(values: Values) -> None:
        event_id, subject, key, _, version, payload, headers = values
        body, extra = json.loads(payload or "{}"), json.loads(headers or "{}")
        events.append(Emitted(str(event_id), str(subject), key, str(version), body, extra))

    emitter.watchers.append(watch)
    try:
        yield events
    finally:
        emitter.watchers.remove(watch)
