"""Names that come from a service's properties or YAML, with Spring's `${key:default}`."""

import re

from downwind.model.place import Place
from downwind.sources.code import caps
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import UNSET, Items, Text, Unknown, Value, either, flat, joined, text
from downwind.sources.code.libraries.strings import setting

_PLACEHOLDER = re.compile(r"\$\{([\w.\[\]-]+)(?::-?((?:[^{}]|\$\{[^{}]*\})*))?\}")


def stated(ev: Evaluator, key: str, at: Place, depth: int = 0) -> Value | None:
    folder = at.path.rpartition("/")[0]
    found = ev.program.ask("property", folder, key)
    return expanded(ev, found, at, depth + 1) if found else None


def expanded(ev: Evaluator, spelt: str, at: Place, depth: int = 0) -> Value:
    """A string with its placeholders filled. One that holds commas is a list."""
    parts: list[Value] = []
    start = 0
    for match in _PLACEHOLDER.finditer(spelt) if caps.NESTING.allows(depth) else ():
        parts += [text(spelt[start : match.start()], at)] if match.start() > start else []
        found = stated(ev, match[1], at, depth) or (expanded(ev, match[2], at, depth + 1) if match[2] else None)
        variable = (
            ""
            if found
            else ev.program.ask("variable", at.path.rpartition("/")[0], re.sub(r"\W", "_", match[1]).upper())
        )
        parts.append(found or (setting(text(variable, at)) if variable else Unknown(label=UNSET)))
        start = match.end()
    if not parts:
        return Items([text(one.strip(), at) for one in spelt.split(",")]) if "," in spelt else setting(text(spelt, at))
    parts += [text(spelt[start:], at)] if spelt[start:] else []
    return parts[0] if len(parts) == 1 else joined(parts, at)


def resolved(ev: Evaluator, value: Value | None, at: Place) -> Value:
    """An annotation's strings, with their placeholders filled."""
    found = []
    for one in flat([value]):
        spelt = one.text if isinstance(one, Text) else None
        if spelt and (inner := re.fullmatch(r"#\{'(\$\{[^}]*\})'\.split\(.*\)\}", spelt)):
            spelt = inner[1]
        found.append(one if spelt is None else Unknown() if "#{" in spelt else expanded(ev, spelt, at))
    return Items(found) if len(found) > 1 else either(found)
