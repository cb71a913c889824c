"""Reads a Debezium connector's settings, from JSON, YAML or a properties file."""

import re

from msgspec import Struct

MARK = "io.debezium.connector."
_SETTING = re.compile(
    r"""(?<![\w.])["']?([a-z]+(?:\.\w+)+)["']?[ \t]*[:=][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\n#{]*))"""
)
_REROUTES = ("EventRouter", "RegexRouter", "ByLogicalTableRouter", "ContentBasedRouter")


class Connector(Struct, array_like=True):
    line: int
    prefix: str
    #: Regular expressions over `schema.table`, and over `schema.table.column`.
    tables: list[str]
    not_tables: list[str]
    schemas: list[str]
    not_columns: list[str]
    #: Where a row is in each message.
    under: tuple[str, ...]
    #: Why its topics cannot be told.
    problem: str = ""


def read_connectors(text: str) -> list[Connector]:
    if MARK not in text:
        return []
    settings = {
        match[1].removeprefix("debezium.source.").removeprefix("debezium."): (
            match[2] or match[3] or match[4] or ""
        ).strip()
        for match in _SETTING.finditer(text)
    }

    def listed(*keys: str) -> list[str]:
        given = next((settings[key] for key in keys if key in settings), "")
        return [one.strip().replace("\\\\", "\\") for one in given.split(",") if one.strip()]

    transforms = " ".join(
        value for key, value in settings.items() if key.startswith("transforms.") and key.endswith(".type")
    )
    prefix = settings.get("topic.prefix") or settings.get("database.server.name") or ""
    problem = ""
    if "outbox.EventRouter" in transforms:
        return []  # its events are read where the code puts them in the outbox
    if router := next((name for name in _REROUTES if name in transforms), None):
        problem = f"its {router} decides the topics at run time"
    elif not re.fullmatch(r"[\w.-]+", prefix):
        problem = "its topic prefix is only known at run time"
    # Kafka Connect's JSON converter wraps each message in `payload`, unless its schemas are switched off.
    rows = ("",) if "ExtractNewRecordState" in transforms else ("after", "before")
    under = (*rows, *(f"payload.{row}".rstrip(".") for row in rows))
    return [
        Connector(
            text.count("\n", 0, text.index(MARK)) + 1,
            prefix,
            listed("table.include.list", "table.whitelist"),
            listed("table.exclude.list", "table.blacklist"),
            listed("schema.include.list", "schema.whitelist", "database.include.list", "database.whitelist"),
            listed("column.exclude.list", "column.blacklist"),
            under,
            problem,
        )
    ]
