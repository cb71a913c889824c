"""The values in which every property is one that the schema declares."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from downwind.schemas.json_schema import formula as f
from downwind.schemas.json_schema import patterns
from downwind.schemas.json_schema.formula import FALSE, TRUE, Formula
from downwind.schemas.json_schema.lower import Lowering, declared_keys
from downwind.schemas.json_schema.search import TooHard
from downwind.schemas.json_schema.solve import Solver

# Past this, the remaining branches of a place share their declarations.
_MOST_VARIANTS = 128
_STEPS = 100_000
_Words = dict[str, Any]
#: A condition, and the keywords of the schemas that apply under it.
_Variant = tuple[Formula, list[_Words]]


class Declared:
    def __init__(self, lowering: Lowering) -> None:
        self.lowering = lowering
        self._solver = Solver(_STEPS)
        self._done: dict[frozenset[int], Formula] = {}

    def formula(self, schemas: Sequence[Any]) -> Formula:
        """For a value that all of `schemas` apply to."""
        schemas = [schema for schema in schemas if isinstance(schema, dict)]
        key = frozenset(map(id, schemas))
        if key not in self._done:
            self._done[key] = f.lazy(
                lambda: f.any_of(f.all_of((when, self._closed(parts))) for when, parts in self._variants(schemas, ()))
            )
        return self._done[key] if any(map(self._has_parts, schemas)) else TRUE

    def _has_parts(self, schema: Any) -> bool:
        keys = ("properties", "patternProperties", "additionalProperties", "items", "prefixItems")
        return any(key in words for _, words in self.lowering.in_place(schema, conditions=False) for key in keys)

    def _variants(self, schemas: Sequence[Any], above: tuple[int, ...]) -> list[_Variant]:
        variants: list[_Variant] = [(TRUE, [])]
        for schema in schemas:
            if not isinstance(schema, dict) or id(schema) in above:
                continue
            words, path = self.lowering.words(schema), (*above, id(schema))
            factors = [[(TRUE, [words])], self._variants(words.get("allOf", ()), path)]
            factors += [self._variants([part], path) for part in words.get("dependentSchemas", {}).values()]
            choices = [
                [(self.lowering.formula(one), [one]) for one in words.get(key, ())] for key in ("anyOf", "oneOf")
            ]
            if "if" in words:
                test = self.lowering.formula(words["if"])
                choices.append([(test, [words.get("then")]), (f.negated(test), [words.get("else")])])
            for options in filter(None, choices):
                factors.append(
                    [(f.all_of((a, b)), inner) for a, parts in options for b, inner in self._variants(parts, path)]
                )
            for factor in factors:
                variants = self._product(variants, factor)
        return variants

    def _product(self, these: list[_Variant], those: list[_Variant]) -> list[_Variant]:
        both = [(f.all_of((a, b)), [*one, *other]) for a, one in these for b, other in those]
        if min(len(these), len(those)) == 1:
            return both
        # A chain of `if`s on one tag has few cases that can occur. Independent choices have too many to keep apart.
        if len(both) <= _MOST_VARIANTS * 2:
            with suppress(TooHard):
                both = [variant for variant in both if self._solver.find(variant[0])]
        if len(both) <= _MOST_VARIANTS:
            return both
        shared = list({id(words): words for _, parts in those for words in parts}.values())
        return [(when, [*parts, *shared]) for when, parts in these]

    def _closed(self, parts: list[_Words]) -> Formula:
        names = dict.fromkeys(name for words in parts for name in _names(words))
        rests = [
            words[key] for words in parts for key in ("additionalProperties", "unevaluatedProperties") if key in words
        ]
        maps = [rest for rest in rests if self.lowering.formula(rest) not in (TRUE, FALSE)]
        by_pattern = [(key, inner) for words in parts for key, inner in words.get("patternProperties", {}).items()]
        rules = [
            f.prop(name, self.formula([one for words in parts for one in _applied(words, name)])) for name in names
        ]
        unnamed = f.negated(f.enum(names))
        others = f.all_of(
            (unnamed, *(f.negated(declared_keys(words)) for words in parts if "patternProperties" in words))
        )
        if by_pattern:
            rules.append(
                f.each(
                    f.all_of((unnamed, f.negated(others))),
                    f.any_of(self.formula([inner, *maps]) for _, inner in by_pattern),
                )
            )
        # An object that lists no properties is a free-form one, and may hold anything.
        listed = any("properties" in words or "patternProperties" in words for words in parts)
        wants_more = any("$missing" in words or words.get("minProperties", 0) > len(names) for words in parts)
        if maps or wants_more or not listed:
            rules.append(f.each(others, self.formula(maps)))
        else:
            rules.append(f.each(others, FALSE))
        longest = max((len(words.get("prefixItems", ())) for words in parts), default=0)
        rules += [f.item(index, self.formula([_item(words, index) for words in parts])) for index in range(longest)]
        rules.append(f.items_from(longest, self.formula([_item(words, longest) for words in parts])))
        return f.all_of(rules)


def _names(words: _Words) -> list[str]:
    needed = [name for key, names in words.get("dependentRequired", {}).items() for name in (key, *names)]
    listed = [value for value in (words.get("const"), *words.get("enum", ())) if isinstance(value, dict)]
    return [*words.get("properties", ()), *words.get("required", ()), *needed, *(key for one in listed for key in one)]


def _applied(words: _Words, name: str) -> list[Any]:
    found = [inner for key, inner in words.get("patternProperties", {}).items() if patterns.matches(key, name)]
    if name in words.get("properties", ()):
        found.append(words["properties"][name])
    return found or [words.get("additionalProperties")]


def _item(words: _Words, index: int) -> Any:
    prefix = words.get("prefixItems", ())
    return prefix[index] if index < len(prefix) else words.get("items", words.get("unevaluatedItems"))
