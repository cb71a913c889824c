"""A row that goes into an outbox table is an event on its subject."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from downwind.model.place import Place
from downwind.sources.code.evaluation import sends
from downwind.sources.code.evaluation.values import NONE, NOTHING, Value, joined, text, texts_of
from downwind.sources.code.words import bare

if TYPE_CHECKING:
    from downwind.sources.code.evaluation.evaluator import Evaluator

_TOPICS = ("topic", "topicname", "destination", "subject", "channel", "routingkey", "aggregatetype")
_TYPES = ("eventtype", "type", "eventname", "messagetype")
_PAYLOADS = ("payload", "eventpayload", "eventdata", "data", "body", "message", "content", "event", "value")
_ROUTED = "${routedByValue}"
_INSERT = re.compile(r"insert\s+into\s+([\w.\"`]+)\s*\(([^()]*)\)\s*values\s*\((.*)", re.IGNORECASE | re.DOTALL)
_TOKEN = re.compile(r"'(?:[^']|'')*'|[(),]|[^'(),]+")


def is_outbox(table: str) -> bool:
    return "outbox" in table.lower()


def insert(ev: Evaluator, row: dict[str, Value], at: Place) -> None:
    """`row` has the value of each column. One without a payload only marks an event as sent."""
    columns = {bare(name): value for name, value in row.items() if value is not NONE}
    payload = next((columns[name] for name in _PAYLOADS if name in columns), None)
    key = next((name for name in (*_TOPICS, *_TYPES) if name in columns), None)
    if payload is None or key is None or any(one.store.kind == "table" and one.copies for one in columns[key].origins):
        return
    kinds = next((texts_of(columns[name]) for name in _TYPES if name in columns and name != key), [])
    topic = routed(ev, columns[key], at) if key == "aggregatetype" else columns[key]
    sends.send(ev, "kafka", topic, payload, at, event=kinds[0] if len(kinds) == 1 else "")


def routed(ev: Evaluator, subject: Value, at: Place) -> Value:
    """The topic that Debezium's outbox router makes of a subject, if the repository sets one up."""
    before, found, after = ev.program.ask("outbox", at.path.rpartition("/")[0]).partition(_ROUTED)
    if not found:
        return text(before, at) if before else subject
    return joined([text(before, at), subject, text(after, at)], at) if texts_of(subject) else subject


def statement(ev: Evaluator, sql: str, params: dict[str, Value], at: Place) -> None:
    """`sql` has the names of `params` where their values go."""
    match = _INSERT.search(sql) if is_outbox(sql) else None
    if match is None or not is_outbox(match[1]):
        return
    ev.deepen()
    row = {}
    for column, spelt in zip(match[2].split(","), _values(match[3]), strict=False):
        named = [params[word] for word in re.findall(r"\w+", spelt) if word in params]
        literal = re.fullmatch(r"\s*'([^']*)'\s*", spelt)
        row[column.strip(' \t\n"`')] = named[0] if len(named) == 1 else text(literal[1], at) if literal else NOTHING
    insert(ev, row, at)


def _values(rest: str) -> list[str]:
    """The expressions up to the bracket that closes the row."""
    found, depth = [""], 0
    for token in _TOKEN.findall(rest):
        depth += (token == "(") - (token == ")")
        if depth < 0:
            break
        if token == "," and not depth:
            found.append("")
        else:
            found[-1] += token
    return found
