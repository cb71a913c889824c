"""A schema object as a tree of rules for one event: the domains of `contracts.values`, ready to be applied."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import jsonschema_rs

from downwind.contracts.model import Contract, Property, Quality, SchemaObject
from downwind.contracts.promises import classification
from downwind.contracts.values import Domain, domain_of, portable
from downwind.model.errors import DownwindError

NO_DEFAULT: Any = object()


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
    #: Its `quality` rules that no single event may break.
    strict: tuple[Quality, ...]


#: For what the contract does not describe.
ANY = Rule(Domain(Property()), "", True, {}, None, None, False, NO_DEFAULT, False, ())


def rules_of(contract: Contract, one: SchemaObject) -> Rule:
    def build(domain: Domain, field: str, secret: bool) -> Rule:
        source = domain.source
        label = classification(one, field) or source.classification
        secret = secret or label.lower() not in ("", "public")
        members = {each.name: build(each, f"{field}.{each.name}".lstrip("."), secret) for each in domain.members}
        element, key = (build(each, field, secret) if each else None for each in (domain.element, domain.key))
        inner = [*members.values(), *filter(None, (element, key))]
        strict = tuple(filter(_binds_each_event, source.quality))
        for pattern in (domain.pattern, *(str(rule.arguments.get("pattern") or "") for rule in strict)):
            try:
                searcher(pattern)
            except ValueError:
                raise DownwindError(
                    f"{contract.path}:{source.line}: the pattern of `{field}` is no regular expression. Mend it."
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
            strict,
        )

    whole = Property(logical_type="object", required=True, properties=one.properties)
    return build(domain_of(whole), "", False)


def _binds_each_event(rule: Quality) -> bool:
    """A rule that allows a share of faults, or only warns, is about a whole dataset."""
    none = (rule.operator, rule.threshold) in (("mustBe", 0), ("mustBeLessOrEqualTo", 0), ("mustBeBetween", [0, 0]))
    none |= (rule.operator, rule.threshold) == ("mustBeLessThan", 1) and rule.unit.lower() not in ("percent", "%")
    blocks = rule.severity.lower() not in ("info", "low", "warn", "warning", "medium")
    return none and blocks and rule.metric in ("nullValues", "missingValues", "invalidValues")


def validator(schema: Any) -> Callable[[object], bool]:
    return jsonschema_rs.Draft202012Validator(schema, offline=True).is_valid


@lru_cache(maxsize=1024)
def searcher(pattern: str) -> Callable[[object], bool]:
    """Whether a text has a match for an ECMA-262 pattern. Unlike `re`, it never takes exponential time."""
    return validator({"pattern": portable(pattern, "rust")})
