"""A schema object as a tree of rules for one event: the domains of `contracts.values`, ready to be applied."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import jsonschema_rs
import msgspec

from downwind.contracts.evolution.promises import classification
from downwind.contracts.model import Contract, Property, Quality, SchemaObject
from downwind.contracts.values import Domain, domain_of
from downwind.model.errors import DownwindError
from downwind.model.patterns import portable

NO_DEFAULT: Any = object()
_NO_NULLS = ("nullValues", "missingValues")


@dataclass(frozen=True, slots=True)
class Limit:
    """An enum, a pattern, or a `quality` rule that no single event may break. Values have the field's own type."""

    check: str
    allowed: tuple[Any, ...] | None = None
    refused: tuple[Any, ...] = ()
    pattern: str = ""


@dataclass(frozen=True, slots=True)
class Rule:
    domain: Domain
    #: Its path in the contract. Items and the values of a map have that of what holds them.
    field: str
    #: It, or something inside it, is classified.
    secret: bool
    members: "dict[str, Rule]"
    element: "Rule | None"
    key: "Rule | None"
    #: Keys other than `members` are errors.
    closed: bool
    default: Any
    #: Something inside it has a default.
    fills: bool
    limits: tuple[Limit, ...]
    #: The check that null or absence breaks, if any does.
    needed: str


#: For what the contract does not describe.
ANY = Rule(Domain(Property()), "", True, {}, None, None, False, NO_DEFAULT, False, (), "")


def rules_of(contract: Contract, one: SchemaObject) -> Rule:
    def build(domain: Domain, field: str, secret: bool) -> Rule:
        source = domain.source
        label = classification(one, field) or source.classification
        secret = secret or label.lower() not in ("", "none", "public")
        members = {each.name: build(each, f"{field}.{each.name}".lstrip("."), secret) for each in domain.members}
        element, key = (build(each, field, secret) if each else None for each in (domain.element, domain.key))
        inner = [*members.values(), *filter(None, (element, key))]
        limits = tuple(_limits(domain))
        for pattern in (limit.pattern for limit in limits if limit.pattern):
            try:
                searcher(pattern)
            except ValueError:
                raise DownwindError(
                    f"{contract.path}:{source.line}: the pattern of `{field}` is not a valid regex. Fix it."
                ) from None
        default = source.custom.get("default")
        return Rule(
            domain,
            field,
            secret or any(each.secret for each in inner),
            members,
            element,
            key,
            contract.closed and (bool(members) or not field) and element is None,
            NO_DEFAULT if default is None else default,
            any(each.fills or each.default is not NO_DEFAULT for each in inner),
            limits,
            "required" if domain.required else next((it.check for it in limits if it.check in _NO_NULLS), ""),
        )

    whole = Property(logical_type="object", required=True, properties=one.properties)
    return build(domain_of(whole, engines=contract.server_types), "", False)


def _limits(domain: Domain) -> Iterator[Limit]:
    if domain.enum:
        yield Limit("enum", _typed(domain.enum, domain))
    if domain.pattern:
        yield Limit("pattern", pattern=domain.pattern)
    for rule in filter(_binds_each_event, domain.source.quality):
        stated = rule.arguments
        if rule.metric == "invalidValues":
            allowed = _typed(stated["validValues"], domain) if "validValues" in stated else None
            yield Limit(rule.metric, allowed, pattern=str(stated.get("pattern") or ""))
        else:
            refused = stated.get("missingValues", [""]) if rule.metric == "missingValues" else []
            yield Limit(rule.metric, refused=_typed(refused, domain))


def _typed(listed: Any, domain: Domain) -> tuple[Any, ...]:
    """YAML makes a number of `404`, and text of `"1"`, whatever the field's type."""
    found: list[Any] = []
    for one in listed if isinstance(listed, list | tuple) else [listed]:
        word = str(one).lower() if isinstance(one, bool) else str(one)
        if one is None:
            continue
        if domain.kind in ("integer", "number", "boolean"):
            found.append(scalar(word.lower()))
        else:
            found.append(one if domain.kind in ("any", "array", "object") else word)
    return tuple(found)


def scalar(text: str) -> Any:
    """The number or boolean that a text spells, or else the text."""
    try:
        return msgspec.json.decode(text, type=int | float | bool)
    except ValueError:
        return text


def _binds_each_event(rule: Quality) -> bool:
    """A rule that allows a share of faults, or only warns, is about a whole dataset."""
    none = (rule.operator, rule.threshold) in (("mustBe", 0), ("mustBeLessOrEqualTo", 0), ("mustBeBetween", [0, 0]))
    none |= (rule.operator, rule.threshold) == ("mustBeLessThan", 1) and not rule.in_percent
    return none and rule.level == "error" and rule.metric in (*_NO_NULLS, "invalidValues")


def validator(schema: Any) -> Callable[[object], bool]:
    return jsonschema_rs.Draft202012Validator(schema, offline=True).is_valid


@lru_cache(maxsize=1024)
def searcher(pattern: str) -> Callable[[object], bool]:
    """Whether a text has a match for an ECMA-262 pattern. Unlike `re`, it never takes exponential time."""
    return validator({"pattern": portable(pattern, "rust")})
