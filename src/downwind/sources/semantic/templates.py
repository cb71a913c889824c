"""Cube's YAML with Jinja in it. We know none of its variables, and run none of its Python."""

from typing import Any

from downwind.link.definitions import Definitions
from downwind.model import yaml
from downwind.sql.templates import sandbox
from downwind.sql.templates.lines import Rendered
from downwind.sql.templates.scripts import UnknownNames


def rendered_documents(source: str, found: Definitions) -> list[Any]:
    """The documents, with the lines of the template as written. What stays unknown is noted in `found`."""
    names = UnknownNames(True)
    try:
        with sandbox.limits():
            rendered = Rendered(source, sandbox.render(source, names, lines=True))
    except sandbox.TemplateFailed as error:
        found.gaps.append((error.line or 1, f"the template cannot be rendered: {error}"))
        found.unread = True
        return []
    if names.decided:
        found.gaps.append((1, "its Jinja depends on values that only a run has, so one side of it is read"))
        found.unread = True
    lines, offset = [1], 0
    for line in rendered.text.split("\n"):
        lines.append(rendered.locate(offset + len(line) - len(line.lstrip()), "")[0])
        offset += len(line) + 1
    try:
        documents = yaml.load_all(rendered.text, duplicates=True, yes_no=True)
    except yaml.YamlError as error:
        raise yaml.YamlError(str(error), lines[min(error.line, len(lines) - 1)]) from None
    pending, seen = list(documents), set()
    for node in pending:
        if isinstance(node, yaml.Mapping) and id(node) not in seen:
            node.line, node.lines = lines[node.line], {key: lines[line] for key, line in node.lines.items()}
            pending += node.values()
        elif isinstance(node, yaml.Sequence) and id(node) not in seen:
            node.lines = [lines[line] for line in node.lines]
            pending += node
        seen.add(id(node))
    return documents
