"""Finds what a `$ref` names among the documents at hand. Nothing is fetched."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote, urldefrag, urljoin

from downwind.schemas.file_names import file_name

#: Documents without an address of their own are placed under this one. The name is reserved, so no host has it.
HOME = "https://schemas.invalid/"
_ONE = "additionalProperties unevaluatedProperties propertyNames items additionalItems unevaluatedItems contains"
_HOLD_SCHEMAS = frozenset(f"{_ONE} not if then else allOf anyOf oneOf prefixItems".split())
_NAME_SCHEMAS = frozenset("properties patternProperties dependentSchemas dependencies $defs definitions".split())
_DRAFT = re.compile(r"draft-0?([3467])\b|draft/(2019|2020)-")


class Scope(NamedTuple):
    base: str
    #: 4, 6, 7, 2019 or 2020.
    draft: int
    file: str


def children(schema: Any) -> Iterator[Any]:
    for key, value in schema.items() if isinstance(schema, dict) else ():
        if key in _HOLD_SCHEMAS:
            yield from value if isinstance(value, list) else [value]
        elif key in _NAME_SCHEMAS and isinstance(value, dict):
            yield from value.values()


def walk(schema: Any) -> Iterator[dict[str, Any]]:
    if isinstance(schema, dict):
        yield schema
        for child in children(schema):
            yield from walk(child)


def draft_of(document: Any, default: int = 2020) -> int:
    """The declared draft. Without one, keywords that only an older draft has decide."""
    if isinstance(document, dict) and (found := _DRAFT.search(str(document.get("$schema")))):
        return max(4, int(found[1] or found[2]))
    parts = list(walk(document))
    if any(isinstance(part.get(key), bool) for part in parts for key in ("exclusiveMinimum", "exclusiveMaximum")):
        return 4
    older = any(isinstance(part.get("items"), list) or "dependencies" in part for part in parts)
    return min(default, 7) if older else default


def joined(base: str, reference: str) -> str:
    # urljoin knows nothing of schemes such as urn.
    return urldefrag(base).url + reference if reference.startswith("#") else urljoin(base, reference)


class Index:
    def __init__(self, root: Any, references: Mapping[str, Any], name: str) -> None:
        self.root = root
        self.scopes: dict[int, Scope] = {}
        self.addresses: dict[str, Any] = {}
        #: Where each document was found, which need not be where its `$id` says that it is.
        self._places: dict[str, str] = {}
        self._dynamic: dict[str, list[Any]] = {}
        self.draft = draft_of(root)
        for key, document in ((name, root), *references.items()):
            address = urljoin(HOME, key)
            self.addresses.setdefault(address, document)
            self._add(document, Scope(address, draft_of(document, self.draft), key))
            if isinstance(document, dict):
                self._places.setdefault(self.scopes[id(document)].base, address)
        self._documents = [address for address in self.addresses if "#" not in address]

    def _add(self, schema: Any, scope: Scope) -> None:
        if not isinstance(schema, dict) or id(schema) in self.scopes:
            return
        own = schema.get("id" if scope.draft == 4 else "$id")
        if isinstance(own, str):
            address, fragment = urldefrag(joined(scope.base, own))
            self.addresses.setdefault(f"{address}#{fragment}" if fragment else address, schema)
            scope = scope._replace(base=address)
        for key in ("$anchor", "$dynamicAnchor"):
            if isinstance(schema.get(key), str):
                self.addresses.setdefault(f"{scope.base}#{schema[key]}", schema)
        if isinstance(anchor := schema.get("$dynamicAnchor", "" if schema.get("$recursiveAnchor") else None), str):
            self._dynamic.setdefault(anchor, []).append(schema)
        self.scopes[id(schema)] = scope
        for child in children(schema):
            self._add(child, scope)

    def draft_at(self, schema: Any) -> int:
        return self.scopes[id(schema)].draft

    def address(self, schema: Any, key: str) -> str:
        return joined(self.scopes[id(schema)].base, str(schema[key]))

    def target(self, schema: Any, key: str = "$ref") -> Any:
        """The schema that a reference names, or None."""
        base, reference = self.scopes[id(schema)].base, str(schema[key])
        found = self._at(joined(base, reference))
        if found is None and base in self._places:
            found = self._at(joined(self._places[base], reference))
        if found is None:
            found = self._by_file_name(reference)
        rivals = self._dynamic.get(reference.partition("#")[2], []) if key != "$ref" else []
        if len(rivals) > 1 and any(found is rival for rival in rivals):
            # The outermost anchor wins. Only the root's is outermost on every path.
            outermost = self.scopes[id(self.root)].base
            return next((rival for rival in rivals if self.scopes[id(rival)].base == outermost), None)
        return found

    def _by_file_name(self, reference: str) -> Any:
        """Tools map `file:`, `classpath:` and their own hosts to files in ways that no schema states."""
        document, _, fragment = reference.partition("#")
        named = [one for one in self._documents if file_name(one) == file_name(document) != ""]
        # A schema that shares its file name with one elsewhere does not mean itself by it.
        others = [one for one in named if self.addresses[one] is not self.root]
        named = others or ([] if document.startswith("http") else named)
        return self._at(f"{named[0]}#{fragment}") if len({id(self.addresses[one]) for one in named}) == 1 else None

    def _at(self, address: str) -> Any:
        document, fragment = urldefrag(address)
        if fragment and not fragment.startswith(("/", "%2F")):
            return self.addresses.get(address)
        found = self.addresses.get(document)
        scope = self.scopes.get(id(found))
        for step in unquote(fragment).split("/")[1:]:
            step = step.replace("~1", "/").replace("~0", "~")
            if isinstance(found, list) and step.isdecimal() and int(step) < len(found):
                found = found[int(step)]
            else:
                found = found.get(step) if isinstance(found, dict) else None
            scope = self.scopes.get(id(found), scope)
        if scope:
            self._add(found, scope)
        return found if isinstance(found, dict | bool) else None
