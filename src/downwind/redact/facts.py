"""Facts that a release before redaction published, which hold their lines as they were written."""

from functools import partial

import msgspec

from downwind.model.formats.facts_file import FactsFile, read_facts
from downwind.model.formats.hub import read_extras
from downwind.model.text import decode
from downwind.redact.addresses import as_name
from downwind.redact.lines import Cited, lone_line
from downwind.redact.words import Words, words_in


class _Header(msgspec.Struct):
    redacted: bool = False


def redacted_facts(data: bytes) -> bytes:
    """As this release would have published them. Raises ValueError with the reason."""
    try:
        if msgspec.json.decode(data, type=_Header).redacted:
            return data
    except (msgspec.DecodeError, RecursionError):
        pass  # Another encoding, or no facts at all, which `read_facts` tells.
    facts, extras, whole = read_facts(data), read_extras(data), msgspec.json.decode(decode(data))
    renamed = {
        one.id: new for one in facts.assets if one.kind == "file" and (new := f"file:{as_name(one.id[5:])}") != one.id
    }
    if facts.redacted or not (renamed or facts.lines or facts.blind_spots or extras.contracts):
        return data
    from downwind.redact.contracts import shared_contract

    words = Words(partial(_names, facts, renamed, list(extras.masks)))
    whole["redacted"] = True
    whole["lines"] = {
        path: {number: lone_line(path, line, words) for number, line in lines.items()}
        for path, lines in facts.lines.items()
    }
    whole["blind_spots"] = [(at, Cited(at[0], None).reason(at[1], why, words)) for at, why in facts.blind_spots]
    for contract in whole.get("contracts", ()):
        contract["text"] = shared_contract(contract["text"])
    data = msgspec.json.encode(whole)
    for old, new in renamed.items():
        data = data.replace(msgspec.json.encode(old), msgspec.json.encode(new))
    return data


def _names(facts: FactsFile, renamed: dict[str, str], masks: list[str]) -> set[str]:
    refs = [ref for edge in facts.edges for ref in (edge.source, edge.target)] + [one.field for one in facts.writes]
    fields = [field.name for asset in facts.assets for field in asset.fields]
    assets = [renamed.get(asset.id, asset.id) for asset in facts.assets]
    return words_in({*masks, *fields, *assets, *(field for _, field in refs)})
