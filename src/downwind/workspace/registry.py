"""Asks a Confluent-compatible schema registry. It never registers anything."""

import base64
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import msgspec

from downwind.model.errors import DownwindError
from downwind.schemas.schema import Format
from downwind.workspace import http, hub

T = TypeVar("T")
_TYPES: dict[Format, str] = {"avro": "AVRO", "jsonschema": "JSON", "protobuf": "PROTOBUF"}
_SECONDS = 60


class Verdict(msgspec.Struct):
    is_compatible: bool
    messages: list[str] | None = None


class _Latest(msgspec.Struct):
    references: list[Any] | None = None


class Registry:
    def __init__(self, url: str) -> None:
        """A user and password in `url` are sent as Basic, to that URL alone."""
        scheme, _, rest = url.rstrip("/").partition("://")
        who, _, address = rest.rpartition("@")
        self._url = f"{scheme}://{address}"
        basic = {"Authorization": "Basic " + base64.b64encode(unquote(who).encode()).decode()}
        self._headers = basic if who else hub.credentials(self._url + "/")

    def subjects(self) -> set[str]:
        return set(self._read(self._ask("subjects"), list[str]))

    def references(self, subject: str) -> list[Any]:
        """Those of its latest version."""
        return self._read(self._ask(f"subjects/{quote(subject, safe='')}/versions/latest"), _Latest).references or []

    def verdict(self, subject: str, text: str, kind: Format, references: list[Any]) -> Verdict | None:
        """None for a schema that it cannot read. It tells that from an incompatible one only when not verbose."""
        path = f"compatibility/subjects/{quote(subject, safe='')}/versions"
        body = msgspec.json.encode({"schema": text, "schemaType": _TYPES[kind], "references": references})
        answer = self._ask(path, body)
        if answer.status == 422:
            return None
        found = self._read(answer, Verdict)
        return found if found.is_compatible else self._read(self._ask(f"{path}?verbose=true", body), Verdict)

    def _ask(self, path: str, body: bytes | None = None) -> http.Answer:
        try:
            return http.request("POST" if body else "GET", f"{self._url}/{path}", body, self._headers, _SECONDS)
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
            raise DownwindError(f"{start} answered {answer.status} {hub.said(answer)}".strip() + f". {fix}.")
        try:
            return msgspec.json.decode(answer.body, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise DownwindError(f"{start} does not answer as a registry does. Check its URL.") from None
