"""What values have in common beyond their type. A few rows suggest it, and the engine confirms it on all of them."""

import re
from collections.abc import Sequence
from itertools import combinations

from downwind.contracts.layouts import MONTHS, layout_of, to_iso
from downwind.contracts.values import DATE, FORMATS
from downwind.quality.checks import constraints
from downwind.quality.checks.reading import Value
from downwind.quality.inference import personal
from downwind.quality.inference.profile import Node, first_values, gather

_SAMPLE = 500
#: Fewer values than this show no enum, pattern or composite key.
_ENOUGH = 20
_MOST_VALUES = 20
_FORMATS = ("uuid", "email", "ipv4", "ipv6", "date", "date-time", "uri")
_LAYOUTS = ("d.M.yyyy", "d/M/yyyy", "M/d/yyyy", "d-M-yyyy", "yyyy/M/d")
_ID = re.compile(r"\b(id|uuid|guid|key|pk|sku|code|no|nr|number|ref)$")
_PART = re.compile(r"\b(line|seq|sequence|position|index|version|day|date)\b")
_CLASSIFIER = re.compile(r"\b(status|state|type|kind|currency|event)$")
_NUMBER, _DAY = re.compile(r"[-+]?\d*[.,]?\d+"), re.compile(r"\d{4}-\d\d-\d\d([T ].*)?")
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*\.?"
_STATE = "State `logicalType: date` or `timestamp`, with a `format` such as"
#: What such values look like, what may stand beside them, and what to say.
_LOOKALIKES = (
    (
        re.compile(
            r"[-+]?[1-9]\d{0,2}(?:([,' \xa0\u202f])\d{3}(?:\1\d{3})*(?:[.,]\d+)?"
            r"|(?:\.\d{3})+,\d+|(?:,\d\d)+,\d{3}(?:\.\d+)?)"
        ),
        _NUMBER,
        "its numbers have a thousands separator, as 1,250.50 has. Export them without one",
    ),
    (re.compile(r"[-+]?\d+,\d+"), _NUMBER, "its numbers have a decimal comma where a point is expected"),
    (
        re.compile(r"-?[\d.,' ]*\d ?[%$€£-]|-?[$€£] ?-?[\d.,]+|\u2212[\d.,]+|\([$€£]?[\d.,]+\)"),
        _NUMBER,
        "its numbers have a currency, a percent sign or an unusual minus. Export the bare numbers",
    ),
    (
        re.compile(
            rf"(?i)(?:[a-z]+, )?(?:\d\d?(?:st|nd|rd|th|\.)?[ -]{_MONTH},?[ -]"
            rf"|{_MONTH} +\d\d?(?:st|nd|rd|th)?,? )\d{{2,4}}\b.*"
        ),
        _DAY,
        f"its dates have a month's name. {_STATE} d MMM yyyy",
    ),
    (
        re.compile(r"(?:\d\d?([./-])\d\d?\1(?:\d{4}|\d\d)|\d{4}([./])\d\d?\2\d\d?)(?:,? \d\d?:.*)?"),
        _DAY,
        f"its dates are not ISO 8601, and nothing shows their order. {_STATE} dd/MM/yyyy",
    ),
)
_RUNS = re.compile(r"[0-9]+|[A-Z]+|[a-z]+|.", re.DOTALL)


def learn_traits(nodes: Sequence[Node]) -> list[str]:
    """Returns notes on text that a person would take for a number or a date."""
    for top in nodes:
        _classify(top, "")
    texts = [(one, one.found) for top in nodes for one in top.walk() if one.kind == "string" and one.found]
    texts = [(node, found) for node, found in texts if node.filled and node.stored.kind != "binary"]
    samples = _samples(texts)
    guesses = [_guess(node, found, sample) for (node, found), sample in zip(texts, samples, strict=True)]
    needs = [(node, need) for (node, _), some in zip(texts, guesses, strict=True) for need in some.values()]
    gather(needs)
    listed = []
    for (node, found), sample, some in zip(texts, samples, guesses, strict=True):
        seen = {name: node.query[need] for name, need in some.items()}
        if seen.pop(("email", "")) or personal.by_values(sample):
            node.learnt["classification"] = "pii"
        distinct, is_personal = seen.pop(("distinct", ""), None), "classification" in node.learnt
        held = next((trait for trait, against in seen.items() if not against), None)
        if held and held[0] != "pattern":
            node.options["format"] = held[1]
            node.kind = "date" if held[0] == "layout" else node.kind
            node.found = node.read(node.kind)
        elif distinct and distinct <= min(_MOST_VALUES, node.filled // 5) and not is_personal:
            listed.append((node, set(sample) if len(set(sample)) == distinct else _values(node, found)))
        elif held and not is_personal:
            node.options["pattern"] = held[1]
    for node, different in listed:
        values = sorted(different)
        is_plain = all(len(one) <= 40 and one.isprintable() and not personal.may_be_a_name(one) for one in values)
        if is_plain and (values[1:] or _CLASSIFIER.search(personal.words_of(node.name))):
            node.learnt["enum"] = tuple(values)
    notes = []
    for (node, _), sample in zip(texts, samples, strict=True):
        if node.kind == "string" and "format" not in node.options and (why := _why_text(sample)):
            node.options.pop("pattern", None)
            node.learnt.pop("enum", None)
            notes.append(f"`{node.name}` is typed as text, since {why}")
    return notes


def _why_text(sample: list[str]) -> str:
    """No value is quoted, since it may be personal."""
    values = [one.strip() for one in sample if one.strip()]
    for odd, usual, why in _LOOKALIKES:
        if any(odd.fullmatch(one) for one in values) and all(
            odd.fullmatch(one) or usual.fullmatch(one) for one in values
        ):
            return why
    for usual, what in ((_NUMBER, "numbers"), (_DAY, "dates")):
        others = [one for one in values if not usual.fullmatch(one)]
        if others and len(others) * 2 < len(values):
            return f"most of its values are {what}, and some are not. Fix those, or state its type"
    return ""


def _values(node: Node, found: Value) -> set[str]:
    return {one for (one,) in node.query.fetch(f"{node.query.select([found.value], found.there)} group by 1")}


def _classify(node: Node, inherited: str) -> None:
    if label := inherited or personal.by_name(node.name, node.kind):
        node.learnt["classification"] = label
    for inner in (*node.members, *filter(None, [node.element])):
        _classify(inner, label)


def _samples(texts: Sequence[tuple[Node, Value]]) -> list[list[str]]:
    samples = first_values([(node, found.value) for node, found in texts], _SAMPLE)
    for sample, (node, found) in zip(samples, texts, strict=True):
        if not sample:
            rows = node.query.select([f"substr({found.value}, 1, 300)"], f"{found.value} is not null")
            sample += [one for (one,) in node.query.fetch(f"{rows} limit {_SAMPLE}")]
    return samples


def _guess(node: Node, found: Value, sample: list[str]) -> dict[tuple[str, str], str]:
    """Aggregates, most of which count the values that speak against a trait."""
    sql, different = node.query.sql, set(sample)
    guesses = {("email", ""): sql.count(sql.search(found.value, personal.EMAIL))}
    for name in _FORMATS:
        if all(re.fullmatch(FORMATS[name], one) and (name != "uri" or "://" in one) for one in different):
            guesses["format", name] = sql.count(f"not {sql.matches(found.value, FORMATS[name])}")
    # 01/02/2030 is a date only if some other value shows which part is the month.
    layouts = [one for one in _LAYOUTS if all(_is_date(value, one) for value in different)]
    if len(layouts) == 1 and node.stored.kind in ("cell", "json"):
        guesses["layout", layouts[0]] = sql.count(node.read("date", {"format": layouts[0]}).wrong)
    if node.filled >= _ENOUGH:
        words = personal.words_of(node.name)
        if len(different) <= _MOST_VALUES and (not _ID.search(words) or words.endswith("code")):
            guesses["distinct", ""] = sql.distinct([found.value])
        if pattern := pattern_of(different):
            guesses["pattern", pattern] = sql.count(f"not {constraints.fits(sql, found, pattern)}")
    return guesses


def _is_date(text: str, written: str) -> bool:
    layout = layout_of(written, "date")
    return bool(layout and re.fullmatch(DATE, to_iso(text, layout, "date") or ""))


def pattern_of(values: set[str]) -> str:
    """For codes such as ORD-000123. A number's length is fixed only where zeros pad it."""
    split = [_RUNS.findall(one) for one in values]
    if len(values) < 5 or len({len(runs) for runs in split}) > 1 or not 0 < len(split[0]) <= 9:
        return ""
    parts = []
    for runs in zip(*split, strict=True):
        lengths = set(map(len, runs))
        kind = next((one for one in ("0-9", "A-Z", "a-z") if all(re.fullmatch(f"[{one}]+", run) for run in runs)), "")
        if len(set(runs)) == 1 and kind != "0-9" and re.fullmatch(r"[A-Za-z]{1,8}|[-_.:/#]", runs[0]):
            parts.append(runs[0].replace(".", r"\."))
        elif kind:
            is_fixed = len(lengths) == 1 and (kind == "A-Z" or any(run[0] == "0" and run[1:] for run in runs))
            parts.append(f"[{kind}]" + (f"{{{min(lengths)}}}" if is_fixed else "+"))
        else:
            return ""
    is_code = any("0-9" in part for part in parts) or parts in (["[A-Z]{2}"], ["[A-Z]{3}"])
    return f"^{''.join(parts)}$" if is_code else ""


def learn_keys(nodes: Sequence[Node], table: str) -> None:
    """Amounts and times are often all different by chance, so only what looks like an id can be a key."""
    if not nodes or (rows := nodes[0].holders) < 2:
        return
    query, sql = nodes[0].query, nodes[0].query.sql
    whole = [
        (one, one.found.key)
        for one in nodes
        if one.found and one.filled == rows and one.kind in ("integer", "string", "date")
    ]

    def is_id(node: Node) -> bool:
        return bool(_ID.search(personal.words_of(node.name))) or node.options.get("format") == "uuid"

    own = ("id", f"{personal.words_of(table).removesuffix('s')} id")
    ids = sorted(
        (pair for pair in whole if is_id(pair[0])), key=lambda pair: personal.words_of(pair[0].name) not in own
    )
    query.gather(sql.distinct([key]) for _, key in ids)
    unique = [node for node, key in ids if query[sql.distinct([key])] == rows]
    for at, node in enumerate(unique):
        if at == 0 or rows >= 5 * _ENOUGH:
            node.learnt["unique" if at else "primary_key"] = True
    if unique or rows < _ENOUGH:
        return
    parts = [pair for pair in whole if is_id(pair[0]) or _PART.search(personal.words_of(pair[0].name))][:5]
    pairs = {sql.distinct([one[1], other[1]]): (one[0], other[0]) for one, other in combinations(parts, 2)}
    singles = {id(node): sql.distinct([key]) for node, key in parts}
    query.gather([*pairs, *singles.values()])
    for aggregate, pair in pairs.items():
        # Where each is nearly unique by itself, so is the pair, and that shows nothing.
        if query[aggregate] == rows and all(query[singles[id(node)]] < rows * 0.9 for node in pair):
            for position, node in enumerate(pair, 1):
                node.learnt |= {"primary_key": True, "extra": {"primaryKeyPosition": position}}
            return
