"""A contract's text as other repositories get it. It is a promise to them, so most of its values stay."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from downwind.model.yaml import YamlError, load
from downwind.redact.addresses import redacted
from downwind.redact.words import HIDDEN

_SECRET_KEY = re.compile(r"(?i)(?:password|passwd|pwd|secret|token|credentials?|(?:api|access|account|private).?key)$")


def shared_contract(text: str) -> str:
    """Without comments, credentials, and the examples of classified properties. Every line keeps its number."""
    try:
        load(text)
    except YamlError:
        return ""  # Nobody could read it.
    secret: dict[yaml.ScalarNode, bool] = {}
    for node, is_secret in _scalars(_composed(text), set(), is_classified=False, is_secret=False):
        secret[node] = secret.get(node, False) or is_secret
    parts, done = list[str](), 0
    for node in sorted(secret, key=lambda node: node.start_mark.index):
        start, end = node.start_mark.index, node.end_mark.index
        spelt = text[start:end]
        if secret[node] and node.value:
            anchor = re.match(r"&\S+\s|", spelt)
            spelt = f'{anchor[0].strip() if anchor else ""} "{HIDDEN}"'.lstrip() + "\n" * spelt.count("\n")
        else:
            spelt = re.sub(r"""[^\s"']*://[^\s"']+""", lambda url: redacted(url[0]), spelt)
        parts += re.sub("#.*", "", text[done:start]), spelt
        done = end
    return "".join(parts) + re.sub("#.*", "", text[done:])


def _composed(text: str) -> yaml.Node:
    """A list of its documents. PyYAML's own composer refuses an anchor that is set twice, which contracts may do."""
    anchors: dict[str | None, yaml.Node] = {}
    opened: list[yaml.Node] = [yaml.SequenceNode("", [])]
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.AliasEvent):
            opened[-1].value.append(anchors[event.anchor])
        elif isinstance(event, yaml.ScalarEvent):
            marks: Any = event.start_mark, event.end_mark
            anchors[event.anchor] = yaml.ScalarNode("", event.value, *marks)
            opened[-1].value.append(anchors[event.anchor])
        elif isinstance(event, yaml.CollectionStartEvent):
            kind = yaml.MappingNode if isinstance(event, yaml.MappingStartEvent) else yaml.SequenceNode
            anchors[event.anchor] = kind("", [])
            opened[-1].value.append(anchors[event.anchor])
            opened.append(anchors[event.anchor])
        elif isinstance(event, yaml.CollectionEndEvent):
            opened.pop()
    return opened[0]


def shared_value(name: str, value: object) -> object:
    """A custom property's value, by the same rules."""
    if _SECRET_KEY.search(name):
        return HIDDEN
    if isinstance(value, dict):
        return {str(key): shared_value(str(key), inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [shared_value("", inner) for inner in value]
    return redacted(value) if isinstance(value, str) else value


def _scalars(
    node: yaml.Node, seen: set[object], *, is_classified: bool, is_secret: bool
) -> Iterator[tuple[yaml.ScalarNode, bool]]:
    if (visit := (node, is_classified, is_secret)) in seen:
        return
    seen.add(visit)
    if isinstance(node, yaml.ScalarNode):
        yield node, is_secret
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _scalars(item, seen, is_classified=is_classified, is_secret=is_secret)
    elif isinstance(node, yaml.MappingNode):
        pairs = list(zip(node.value[::2], node.value[1::2], strict=True))
        stated = {str(key.value): value.value for key, value in pairs}
        tags = [str(tag.value).lower() for tag in stated["tags"]] if isinstance(stated.get("tags"), list) else []
        is_classified |= stated.get("classification", "public") != "public" or "pii" in tags
        for key, value in pairs:
            # A custom property is named by its neighbour.
            name = str(stated.get("property", "") if key.value == "value" else key.value)
            hides = is_secret or bool(_SECRET_KEY.search(name)) or (is_classified and name == "examples")
            yield from _scalars(key, seen, is_classified=False, is_secret=False)
            yield from _scalars(value, seen, is_classified=is_classified, is_secret=hides)
