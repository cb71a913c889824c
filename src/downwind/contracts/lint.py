"""The strict side of reading: the standard's rules, our own, and the six parts."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date

from downwind.contracts import ownership, service_levels, shapes, standard
from downwind.contracts.evolution.promises import classification
from downwind.contracts.model import MODES, Contract, Cover, Part, Property, is_number, words
from downwind.contracts.read import ContractError, as_date, from_document, parse
from downwind.contracts.shapes import COUNT, FLAG, SCALAR, TEXT, TEXTS, Problem, Shape, Spot, list_of, record, such
from downwind.model import yaml
from downwind.model.errors import did_you_mean
from downwind.model.findings import Finding, Level
from downwind.model.place import Place
from downwind.model.text import some_of
from downwind.model.types import sql_type


def _any_case(choices: tuple[str, ...]) -> Shape:
    known = [choice.lower() for choice in choices]
    return lambda spot: () if str(spot.value or "").lower() in known else shapes.one_of(choices)(spot)


def _or_text(shape: Shape) -> Shape:
    return lambda spot: () if isinstance(spot.value, str) else shape(spot)


_DATE = such("a date, written as YYYY-MM-DD", as_date)
_NAMES = _or_text(TEXTS)
_CONSUMER = record(
    {"name": TEXT, "owner": _NAMES, "fields": _NAMES, "origin": shapes.one_of(("code", "declared"))}, ("name",)
)
_DEPRECATION = {"deprecated": FLAG, "deprecatedOn": _DATE, "removeAfter": _DATE, "replacedBy": TEXT}
#: The custom properties that mean something to us, by the key that their holder lies under.
_CUSTOM: dict[str, dict[str, Shape]] = {
    "": {
        "compatibility": _any_case(MODES),
        "enforcement": _any_case(("shadow", "blocking")),
        "noticeDays": COUNT,
        "tier": COUNT,
        "reserved": _NAMES,
        "regions": _NAMES,
        "closed": FLAG,
        "consumer": SCALAR,
        "consumers": list_of(_or_text(_CONSUMER)),
    },
    "schema": _DEPRECATION,
    "properties": _DEPRECATION
    | {"holdsFrom": _DATE}
    | dict.fromkeys(("default", "unit", "currency", "timezone"), shapes.ANYTHING),
    "slaProperties": {
        "arrivedAt": TEXT,
        "percentile": such("a number above 0, up to 100", lambda value: is_number(value) and 0 < value <= 100),
    },
}
# Their names are too common to be told from someone else's in the wrong place.
_COMMON = ("default", "unit", "currency", "timezone", "tier", "regions", "closed", "reserved", "percentile", "consumer")
_MONEY = re.compile(r"(^|_)(amounts?|amt|prices?|costs?|revenue|balance|fees?|salary|(sub)?total|tax|usd|eur|gbp)(_|$)")
_NOT_MONEY = re.compile(r"(^|_)(rate|ratio|pct|percent(age)?|count|score|weight|time|seconds|ms|distance|index)(_|$)")


def lint_text(text: str, path: str, repo: str, known_owners: Collection[str], today: date) -> list[Finding]:
    """`known_owners` are those of CODEOWNERS. With none, owners are not checked."""
    try:
        document = parse(text, path)
    except ContractError as error:
        return [unreadable(Place(repo, path, error.line), error.reason)]
    contract = from_document(document, path, repo)
    found = [as_finding(contract, one) for one in mistakes(document, contract)]
    if not contract.consumer:
        found += [*_missing_parts(contract, today), *_risky_types(contract)]
    return [*found, *_unknown_owners(contract, known_owners, today)]


def unreadable(at: Place, reason: str) -> Finding:
    message = f"`{at.path}` cannot be read as a contract: {reason}"
    advice = "Fix it. Until then, nothing that it promises is checked."
    return Finding("contract-invalid", "error", message, advice, f"contract:{at.path}", at)


def _finding(contract: Contract, rule: str, level: Level, line: int, path: str, message: str, advice: str) -> Finding:
    at = Place(contract.repo, contract.path, line)
    return Finding(rule, level, message, advice, f"contract:{contract.id or contract.path}", at, path or None)


def mistakes(document: yaml.Mapping, contract: Contract) -> Iterator[Problem]:
    """What is written wrongly, as opposed to left out."""
    yield from standard.problems(document)
    for one in (*_custom_problems(Spot(document, "", document.line, ""), ""), *_references(contract)):
        yield replace(one, tolerated=one.tolerated or "misspelt")  # the standard lets all of these pass


def as_finding(contract: Contract, one: Problem) -> Finding:
    rule = "contract-mistaken" if one.tolerated else "contract-invalid"
    return _finding(contract, rule, one.level, one.line, one.path, one.message, one.help)


def _entries(spot: Spot, key: str) -> list[yaml.Mapping]:
    listed = spot.value.get(key)
    return [one for one in (listed if isinstance(listed, list) else [listed]) if isinstance(one, yaml.Mapping)]


def _custom_problems(spot: Spot, under: str) -> Iterator[Problem]:
    known, seen = _CUSTOM[under], set()
    for entry in _entries(spot, "customProperties"):
        name = entry.get("property")
        if not isinstance(name, str) or "value" not in entry:
            continue
        path = f"{spot.path}.{name}".lstrip(".")
        home = next((key for key, names in _CUSTOM.items() if name in names and name not in _COMMON), None)
        if name in known:
            yield from known[name](Spot(entry["value"], name, entry.lines["value"], path))
            if name in seen:
                yield Problem(entry.line, path, f"`{name}` is given twice", "Remove one of them.")
        elif meant := shapes.misspelling(name, [key for key in known if len(key) > 4]):
            message = f"the custom property `{name}` has no effect"
            is_word = name.lower() in ("region", "defaults", "percentiles", "timezone")
            hint = f"Did you mean `{meant}`?"
            yield Problem(entry.line, path, message, "", "unknown" if is_word else "", hint, "custom property")
        elif home is not None:
            where = f"of an entry of `{home}`" if home else "of the contract itself"
            yield Problem(
                entry.line, path, f"`{name}` has no effect here", f"Move it to the custom properties {where}."
            )
        seen.add(name)
    for key in ("schema", "slaProperties", "properties", "items"):
        for index, entry in enumerate(_entries(spot, key)):
            path = f"{spot.path}.{key}.{entry.get('name') or index}".lstrip(".")
            yield from _custom_problems(Spot(entry, key, entry.line, path), "properties" if key == "items" else key)


def _references(contract: Contract) -> Iterator[Problem]:
    def lacking(name: str, line: int, path: str, who: str) -> Iterator[Problem]:
        if not contract.locate(name):
            paths = [(one.name, path) for one in contract.schema for path in one.fields]
            known = [f"{owner}.{path}" if "." in name else path for owner, path in paths]
            said = (
                f"{who} names `{name}`, which the contract does not have",
                "Name a property of this contract, or add it.",
            )
            # A name whose first part is no object of the contract may be a table that lies outside it.
            outside = "." in name and not contract.locate(name.partition(".")[0])
            yield Problem(line, path, *said, "unknown" if outside else "", did_you_mean(name, known).strip())

    for sla in contract.slas:
        path = f"slaProperties.{sla.property}"
        for name in (*words(sla.element), *words(sla.custom.get("arrivedAt"))):
            yield from lacking(name, sla.line_of("element"), path, f"the {sla.property} SLA")
        amount = service_levels.amount(sla)
        if service_levels.kind(sla) == "latency" and not (amount and amount.measure == "seconds"):
            message = f"the {sla.property} SLA of `{service_levels.describe(sla)}` is not a length of time"
            yield Problem(sla.line, path, message, "Give it a number, and a `unit` such as s, min, h or d.", "unknown")
    for consumer in contract.consumers:
        for name in () if consumer.in_code else consumer.fields:
            for lack in lacking(name, consumer.line, f"consumers.{consumer.name}", f"the consumer `{consumer.name}`"):
                yield replace(lack, cause="consumer's field")
    for one in contract.schema:
        for parent, properties in (("", one.properties), *((f"{p}.", f.children) for p, f in one.fields.items())):
            for name, count in Counter(field.column for field in properties).items():
                if count > 1:
                    line, path = one.fields[parent + name].line, f"{one.name}.{parent}{name}"
                    yield Problem(line, path, f"`{path}` is declared {count} times", "Keep one of them.")
        for path, field in one.fields.items():
            if field.replaced_by and not contract.locate(field.replaced_by) and not one.heir(path):
                lacks = lacking(field.replaced_by, field.line_of("replacedBy"), f"{one.name}.{path}", "`replacedBy`")
                yield from (replace(lack, cause="successor") for lack in lacks)


def _missing_parts(contract: Contract, today: date) -> Iterator[Finding]:
    fields = [(path, field) for one in contract.schema for path, field in one.fields.items()]
    leaves = [(path, field) for path, field in fields if not field.children]

    def part(name: str, lacks: str, advice: str, holder: Part | None = None, *keys: str) -> Finding:
        line = contract.at(holder, *keys).line
        return _finding(contract, "contract-incomplete", "warning", line, name, f"{name}: {lacks}", advice)

    def each(name: str, lacking: list[tuple[str, Property]], what: str, advice: str) -> Iterator[Finding]:
        if lacking:
            names = some_of((f"`{path}`" for path, _ in lacking), 4)
            yield part(name, f"{names} {'have' if lacking[1:] else 'has'} no {what}", advice, lacking[0][1])

    if not fields:
        yield part("structure", "it declares no fields", "List the fields that readers need under `schema`.")
    untyped = [(path, field) for path, field in leaves if not field.logical_type and not field.physical_type]
    yield from each("structure", untyped, "type", "Give each a `logicalType`.")
    advice = "Say in each `description` what the value means, with its unit, so that a change of meaning can be seen."
    undescribed = [(path, field) for path, field in leaves if not field.description]
    yield from each("semantics", undescribed, "description", advice)
    had = ownership.present(contract, today)
    if lacks := [kind for kind in (ownership.BUSINESS, ownership.TECHNICAL, ownership.ON_CALL) if kind not in had]:
        advice = "Give `team` members the roles `business owner` and `technical owner`, and `support` a channel."
        yield part("ownership", f"it lacks {' and '.join(lacks)}", advice, None, "team")
    if not contract.slas:
        advice = "Add one under `slaProperties`, such as `latency` with a `value`, a `unit` and an `element`."
        yield part("service levels", "it promises none", advice, None, "slaProperties")
    unclassified = [
        (path, field)
        for one in contract.schema
        for path, field in one.fields.items()
        if not field.children and not classification(one, path)
    ]
    advice = "Give each a `classification`: public, internal, pseudonymous-id or pii."
    yield from each("classification", unclassified, "classification", advice)
    if "compatibility" not in contract.custom:
        advice = "State the custom property `compatibility`. Until then, FULL_TRANSITIVE holds."
        yield part("evolution", "it does not say how it may change", advice, None, "customProperties")


def _risky_types(contract: Contract) -> Iterator[Finding]:
    for one in contract.schema:
        cover = Cover(contract, one, f"contract:{one.asset_name}")
        for path, field in one.fields.items():
            name = re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", field.column).lower()
            money = "currency" in field.custom or (_MONEY.search(name) and not _NOT_MONEY.search(name))
            if money and (field.type.kind == "float" or field.options.get("format") in ("f32", "f64")):
                message = f"{cover.label(path)} looks like money, and is a float, which cannot hold 0.10 exactly"
                advice = "Use a decimal, or an integer of the smallest unit."
                yield cover.finding("type-risky", "warning", path, message, advice, "physicalType")
            if _has_no_offset(field):
                message = f"{cover.label(path)} is a timestamp with no offset, so each reader guesses its time zone"
                advice = "Store it with its offset, or state `defaultTimezone` in its `logicalTypeOptions`."
                yield cover.finding(
                    "type-risky", "warning", path, message, advice, "physicalType", "logicalTypeOptions"
                )


def _has_no_offset(field: Property) -> bool:
    zoned = field.options.get("timezone")
    if field.options.get("defaultTimezone") or field.custom.get("timezone") or zoned is True:
        return False
    return zoned is False or sql_type(field.physical_type).kind == "timestamp"


def _unknown_owners(contract: Contract, known: Collection[str], today: date) -> Iterator[Finding]:
    handles = {name.lower().lstrip("@") for name in known}
    handles |= {name.rpartition("/")[2] for name in handles}
    for member in ownership.owners(contract, today) if known else ():
        if member.username.lower().lstrip("@") not in handles:
            message = f"CODEOWNERS does not know the owner `{member.username}`"
            advice = (
                did_you_mean(member.username, known).strip() or "Add them to CODEOWNERS, or name a team that is in it."
            )
            yield _finding(
                contract, "owner-unknown", "warning", member.line_of("username"), member.username, message, advice
            )
