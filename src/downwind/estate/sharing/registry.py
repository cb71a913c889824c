"""Asks a Confluent-compatible schema registry. It never registers anything."""

import base64
from collections.abc import Iterator
from typing import Annotated, Any, TypeVar
from urllib.parse import quote, unquote
from uuid import UUID

import msgspec

from downwind.model.errors import DownwindError
from downwind.repo import http, hub_client
from downwind.schemas.schema import Format

T = TypeVar("T")
_TYPES: dict[Format, str] = {"avro": "AVRO", "jsonschema": "JSON", "protobuf": "PROTOBUF"}
_SECONDS = 60


class Verdict(msgspec.Struct):
    is_compatible: bool
    messages: list[str] | None = None


class Registered(msgspec.Struct, rename="camel"):
    id: Annotated[int, msgspec.Meta(ge=0, lt=1 << 31)]
    guid: UUID | None = None
    schema_type: str | None = None
    references: list[Any] | None = None
    metadata: dict[str, Any] | None = None

    @property
    def contract_version(self) -> str:
        """Of the contract that `publish` made it from."""
        properties = (self.metadata or {}).get("properties")
        return str(properties.get("contractVersion", "")) if isinstance(properties, dict) else ""


class _Config(msgspec.Struct):
    level: str = msgspec.field(default="", name="compatibilityLevel")


class Registry:
    def __init__(self, url: str, seconds: float = _SECONDS) -> None:
        """A user and password in `url` are sent as Basic, to that URL alone."""
        scheme, _, rest = url.rstrip("/").partition("://")
        who, _, address = rest.rpartition("@")
        self._url, self._seconds = f"{scheme}://{address}", seconds
        basic = {"Authorization": "Basic " + base64.b64encode(unquote(who).encode()).decode()}
        self._headers = basic if who else hub_client.credentials(self._url + "/")

    def subjects(self) -> set[str]:
        return set(self._read(self._ask("subjects"), list[str]))

    def versions(self, subject: str) -> Iterator[Registered]:
        """Newest first, each fetched when it is wanted. None for a subject that is not there."""
        for number in reversed(self._numbers(subject)):
            yield self._read(self._ask(f"subjects/{_spelt(subject)}/versions/{number}"), Registered)

    def references(self, subject: str) -> list[Any]:
        """Those of its latest version."""
        return next((one.references or [] for one in self.versions(subject)), [])

    def verdict(self, subject: str, text: str, kind: Format, references: list[Any]) -> Verdict | None:
        """None for a schema that it cannot read."""
        path = f"compatibility/subjects/{_spelt(subject)}/versions"
        body = msgspec.json.encode({"schema": text, "schemaType": _TYPES[kind], "references": references})
        if (answer := self._ask(path, body)).status not in (404, 405):
            return self._verdict(path, body, answer)
        # Karapace and Redpanda judge against a named version, and so did Confluent's before it had that route.
        numbers = self._numbers(subject) or self._read(answer, list[int])
        for number in reversed(numbers if self._is_transitive(subject) else numbers[-1:]):
            found = self._verdict(f"{path}/{number}", body, self._ask(f"{path}/{number}", body))
            if found is None or not found.is_compatible:
                break
        return found

    def _verdict(self, path: str, body: bytes, answer: http.Answer) -> Verdict | None:
        """A registry tells a schema that it cannot read from an incompatible one only when it is not verbose."""
        if answer.status in (400, 422):
            return None
        if answer.status == 409:
            return Verdict(False, [hub_client.said(answer)])
        found = self._read(answer, Verdict)
        if found.is_compatible or found.messages:
            return found
        return self._read(self._ask(f"{path}?verbose=true", body), Verdict)

    def _numbers(self, subject: str) -> list[int]:
        answer = self._ask(f"subjects/{_spelt(subject)}/versions")
        if answer.status == 404:
            self.subjects()  # A wrong URL answers 404 too.
            return []
        return sorted(self._read(answer, list[int]))

    def _is_transitive(self, subject: str) -> bool:
        answer = self._ask(f"config/{_spelt(subject)}?defaultToGlobal=true")
        return self._read(self._ask("config") if answer.status == 404 else answer, _Config).level.endswith("TRANSITIVE")

    def _ask(self, path: str, body: bytes | None = None) -> http.Answer:
        try:
            return http.request("POST" if body else "GET", f"{self._url}/{path}", body, self._headers, self._seconds)
        except http.NotSent as error:
            raise DownwindError(f"The schema registry cannot be asked: {error}. Check its URL.") from None

    def _read(self, answer: http.Answer, kind: type[T]) -> T:
        start = f"The schema registry at {http.host_of(self._url)}"
        if answer.status != 200:
            fix = (
                "Set DOWNWIND_REGISTRY to https://USER:PASSWORD@HOST"
                if answer.status in (401, 403)
                else "Check its URL"
            )
            raise DownwindError(f"{start} answered {answer.status} {hub_client.said(answer)}".strip() + f". {fix}.")
        try:
            return msgspec.json.decode(answer.body, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise DownwindError(f"{start} does not seem to be a registry. Check its URL.") from None


def _spelt(subject: str) -> str:
    return quote(subject, safe="")
