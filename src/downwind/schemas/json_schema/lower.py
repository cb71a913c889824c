"""Turns a JSON Schema into a formula."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from downwind.schemas.json_schema import formula as f
from downwind.schemas.json_schema.formats import FORMATS
from downwind.schemas.json_schema.formula import FALSE, TRUE, Formula
from downwind.schemas.json_schema.keywords import keywords
from downwind.schemas.json_schema.refs import Index
from downwind.schemas.json_schema.tags import are_told_apart

_SIZES = (("string", "Length"), ("array", "Items"), ("object", "Properties"))
_BOUNDS = {"minimum": False, "maximum": False, "exclusiveMinimum": True, "exclusiveMaximum": True}
_MOST_OVERLAPS = 6
#: The names that a reader which ignores unknown properties knows at this place. None takes the schema as written.
_Known = frozenset[str] | None
_Words = dict[str, Any]


class Lowering:
    def __init__(self, index: Index, *, formats: bool) -> None:
        self.index = index
        self.formats = formats
        #: The references that name nothing that we hold.
        self.missing: dict[str, None] = {}
        self._done: dict[tuple[int, _Known], Formula] = {}
        self._words: dict[int, _Words] = {}

    def words(self, schema: Any) -> _Words:
        if id(schema) not in self._words:
            self._words[id(schema)] = keywords(schema, self.index)
        return self._words[id(schema)]

    def tolerant(self, schema: Any) -> Formula:
        """The schema for a reader that ignores properties that it does not know."""
        names = (name for _, words in self.in_place(schema, conditions=False) for name in words.get("properties", ()))
        return self.formula(schema, frozenset(names))

    def formula(self, schema: Any, known: _Known = None) -> Formula:
        if not isinstance(schema, dict):
            return FALSE if schema is False else TRUE
        key = (id(schema), known)
        if key not in self._done:
            self._done[key] = f.lazy(lambda: self._done[key])
            words = self.words(schema)
            parts = (self._scalars(words), self._objects(schema, known), self._arrays(schema, known))
            self._done[key] = f.all_of([*(one for part in parts for one in part), *self._combined(words, known)])
        return self._done[key]

    def _inner(self, schema: Any, known: _Known) -> Formula:
        return self.formula(schema) if known is None else self.tolerant(schema)

    def _scalars(self, words: _Words) -> Iterator[Formula]:
        if "type" in words:
            names = {words["type"]} if isinstance(words["type"], str) else set(words["type"])
            yield f.kind(*("number" if name == "integer" else name for name in names))
            if "integer" in names and "number" not in names:
                yield f.make("multiple", f.exact(1))
        if "enum" in words:
            yield f.enum(words["enum"])
        if "const" in words:
            yield f.enum([words["const"]])
        for key, exclusive in _BOUNDS.items():
            if key in words:
                yield f.make(key[-7:].lower(), f.exact(words[key]), exclusive)
        if "multipleOf" in words:
            yield f.make("multiple", f.exact(words["multipleOf"]))
        for kind, noun in _SIZES:
            yield f.at_least(kind, int(words.get(f"min{noun}", 0)))
            if f"max{noun}" in words:
                yield f.at_most(kind, int(words[f"max{noun}"]))
        if "pattern" in words:
            yield f.make("pattern", words["pattern"])
        if self.formats and words.get("format") in FORMATS:
            yield f.make("format", words["format"])
        if "$loop" in words:
            yield f.Formula("opaque", ("a reference that means nothing, and so is equal to no other",))
        if "$missing" in words:
            self.missing[words["$missing"]] = None
            yield f.make("opaque", words["$missing"])

    def _combined(self, words: _Words, known: _Known) -> Iterator[Formula]:
        # Tolerance stays out of what is negated, where it would make the reader stricter.
        yield from (self.formula(part, known) for part in words.get("allOf", ()))
        if "anyOf" in words:
            yield f.any_of([self.formula(part, known) for part in words["anyOf"]])
        if "oneOf" in words:
            yield f.any_of([self.formula(part, known) for part in words["oneOf"]])
            yield _at_most_one([self.formula(part) for part in words["oneOf"]])
        if "not" in words:
            yield f.negated(self.formula(words["not"]))
        if "if" in words:
            condition = self.formula(words["if"])
            yield f.any_of((f.negated(condition), self.formula(words.get("then"), known)))
            yield f.any_of((condition, self.formula(words.get("else"), known)))

    def _objects(self, schema: Any, known: _Known) -> Iterator[Formula]:
        words = self.words(schema)
        yield from map(f.required, words.get("required", ()))
        for name, inner in words.get("properties", {}).items():
            yield f.prop(name, self._inner(inner, known))
        for pattern, inner in words.get("patternProperties", {}).items():
            yield f.each(f.make("pattern", pattern), self._inner(inner, known))
        if "additionalProperties" in words:
            others = f.all_of((f.negated(declared_keys(words)), _heeded(words["additionalProperties"], known)))
            yield f.each(others, self._inner(words["additionalProperties"], known))
        if "propertyNames" in words:
            yield f.each(f.negated(self.formula(words["propertyNames"])), FALSE)
        for name, needs in words.get("dependentRequired", {}).items():
            yield from (f.any_of((f.prop(name, FALSE), f.required(other))) for other in needs)
        for name, inner in words.get("dependentSchemas", {}).items():
            yield f.any_of((f.prop(name, FALSE), self.formula(inner, known)))
        if "unevaluatedProperties" in words:
            yield from self._unevaluated_properties(schema, known)

    def _unevaluated_properties(self, schema: Any, known: _Known) -> Iterator[Formula]:
        rest = self.words(schema)["unevaluatedProperties"]
        value, heeded = self._inner(rest, known), _heeded(rest, known)
        names: dict[str, list[Formula]] = {}
        sets: dict[Formula, list[Formula]] = {}
        for condition, words in self.in_place(schema, known=known):
            for name in words.get("properties", ()):
                names.setdefault(name, []).append(condition)
            for pattern in words.get("patternProperties", ()):
                sets.setdefault(f.make("pattern", pattern), []).append(condition)
            if "additionalProperties" in words or (
                "unevaluatedProperties" in words and words is not self.words(schema)
            ):
                sets.setdefault(TRUE, []).append(condition)
        for outside, unless in self._overlaps({keys: f.any_of(conditions) for keys, conditions in sets.items()}):
            keys = f.all_of((heeded, outside))
            yield f.any_of((unless, f.each(f.all_of((keys, f.negated(f.enum(names)))), value)))
            for name, conditions in names.items():
                own = f.prop(name, value) if outside is TRUE else f.each(f.all_of((keys, f.enum([name]))), value)
                yield f.any_of((unless, own, *conditions))

    def _overlaps(self, covers: dict[Formula, Formula]) -> Iterator[tuple[Formula, Formula]]:
        """For each choice of covers that may be off: what is outside all the others, and that one of them is on."""
        optional = [cover for cover, condition in covers.items() if condition is not TRUE]
        if len(optional) > _MOST_OVERLAPS:
            yield TRUE, f.Formula("opaque", ("too many branches under an unevaluated keyword",))
            return
        for size in range(len(optional) + 1):
            for off in combinations(optional, size):
                yield f.all_of(f.negated(one) for one in covers if one not in off), f.any_of(covers[one] for one in off)

    def _arrays(self, schema: Any, known: _Known) -> Iterator[Formula]:
        words = self.words(schema)
        prefix = words.get("prefixItems", ())
        yield from (f.item(index, self._inner(inner, known)) for index, inner in enumerate(prefix))
        if "items" in words:
            yield f.items_from(len(prefix), self._inner(words["items"], known))
        if words.get("uniqueItems"):
            yield f.make("unique")
        if "contains" in words:
            if least := int(words.get("minContains", 1)):
                yield f.make("count", 0, self._inner(words["contains"], known), least)
            if "maxContains" in words:
                too_many = f.make("count", 0, self.formula(words["contains"]), int(words["maxContains"]) + 1)
                yield f.only_for("array", f.negated(too_many))
        if "unevaluatedItems" in words:
            yield from self._unevaluated_items(schema, known)

    def _unevaluated_items(self, schema: Any, known: _Known) -> Iterator[Formula]:
        value = self._inner(self.words(schema)["unevaluatedItems"], known)
        lengths: list[tuple[int, Formula]] = []
        sets: dict[Formula, list[Formula]] = {}
        for condition, words in self.in_place(schema, known=known):
            lengths.append((len(words.get("prefixItems", ())), condition))
            if "items" in words or ("unevaluatedItems" in words and words is not self.words(schema)):
                sets.setdefault(TRUE, []).append(condition)
            if "contains" in words and self.index.draft_at(schema) >= 2020:
                sets.setdefault(self._inner(words["contains"], known), []).append(condition)
        for outside, unless in self._overlaps({fits: f.any_of(conditions) for fits, conditions in sets.items()}):
            for start in sorted({length for length, _ in lengths}):
                longer = (condition for length, condition in lengths if length > start)
                yield f.any_of((unless, f.items_from(start, f.any_of((f.negated(outside), value))), *longer))

    def in_place(
        self, schema: Any, *, conditions: bool = True, known: _Known = None
    ) -> Iterator[tuple[Formula, _Words]]:
        """The keywords of each schema that may apply to the same value, and when it does."""

        def fits(part: Any, known: _Known = None) -> Formula:
            return self.formula(part, known) if conditions else TRUE

        seen = set()
        todo = [(TRUE, schema)]
        while todo:
            condition, current = todo.pop(0)
            if (condition, id(current)) in seen:
                continue
            seen.add((condition, id(current)))
            words = self.words(current)
            yield condition, words
            parts = [(TRUE, part) for part in words.get("allOf", ())]
            parts += [(fits(part, known), part) for key in ("anyOf", "oneOf") for part in words.get(key, ())]
            if "if" in words:
                parts += [(fits(words["if"]), words.get(key)) for key in ("if", "then")]
                parts.append((f.negated(fits(words["if"])) if conditions else TRUE, words.get("else")))
            for name, part in words.get("dependentSchemas", {}).items():
                parts.append((f.negated(f.prop(name, FALSE)) if conditions else TRUE, part))
            todo += [(f.all_of((condition, more)), part) for more, part in parts if isinstance(part, dict)]


def declared_keys(words: _Words) -> Formula:
    patterns = (f.make("pattern", pattern) for pattern in words.get("patternProperties", ()))
    return f.any_of((f.enum(words.get("properties", ())), *patterns))


def _heeded(rest: Any, known: _Known) -> Formula:
    """The keys that a rule for other properties applies to."""
    return f.enum(sorted(known)) if rest is False and known is not None else TRUE


def _at_most_one(parts: list[Formula]) -> Formula:
    """By halves, which is far smaller than by pairs."""
    if len(parts) < 2 or are_told_apart(parts):
        return TRUE
    left, right = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    apart = f.any_of((f.negated(f.any_of(left)), f.negated(f.any_of(right))))
    return f.all_of((apart, _at_most_one(left), _at_most_one(right)))
