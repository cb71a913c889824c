"""Finds the registered schema of an event, for the consumers that read through a schema registry.

Confluent's deserializers look for its id in a header first, and then in front of the payload. In the header it leaves
the payload plain JSON for all other consumers.
"""

import time
from collections.abc import Callable

from downwind.model.errors import DownwindError

HEADER = "__value_schema_id"
#: Seconds after which the registry is asked again, if it was down or did not have the contract's version.
_AGAIN = 10.0


class SchemaIds:
    def __init__(self, url: str, timeout: float, say: Callable[[str], None], *, as_prefix: bool) -> None:
        from downwind.estate.sharing.registry import Registry

        self._registry, self._say, self.as_prefix = Registry(url, timeout / 4), say, as_prefix
        #: By topic and contract version, each with when to look again.
        self._known: dict[tuple[str, str], tuple[bytes, float]] = {}
        self._down = "", 0.0

    def mark(self, topic: str, version: str) -> bytes:
        """Empty for a topic with no JSON Schema. Raises DownwindError while that cannot be told."""
        had, now = self._known.get((topic, version)), time.monotonic()
        if (not had or now >= had[1]) and now >= self._down[1]:
            try:
                mark, is_exact = self._looked_up(topic, version)
            except DownwindError as error:
                self._down = str(error), time.monotonic() + _AGAIN / 4
            else:
                if not is_exact and (not had or had[0] != mark):
                    what = "name its latest schema" if mark else "name no schema"
                    self._say(
                        f"The registry has no JSON Schema for version {version} of {topic}, so its events {what}."
                    )
                had = self._known[topic, version] = mark, float("inf") if is_exact else now + _AGAIN
        if had is None:
            raise DownwindError(self._down[0])
        if self.as_prefix and not had[0]:
            raise DownwindError(f"The registry has no JSON Schema under `{topic}-value`. Publish its contract.")
        return had[0]

    def _looked_up(self, topic: str, version: str) -> tuple[bytes, bool]:
        """That version's schema, or else the latest. `publish` puts a new major version only under `topic`."""
        latest = b""
        for subject in (f"{topic}-value", topic):
            for one in self._registry.versions(subject):
                if one.schema_type != "JSON":
                    break
                mark = (
                    b"\x01" + one.guid.bytes if one.guid and not self.as_prefix else b"\x00" + one.id.to_bytes(4, "big")
                )
                latest = latest or mark
                if one.contract_version == version:
                    return mark, True
                if not one.contract_version:
                    break
        return latest, False
