"""Reads a Liquibase changelog, in XML, YAML or JSON, as the statements that it runs and the files that it includes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from msgspec import Struct

from downwind.model import facts, yaml
from downwind.model.dialects import dialect_named
from downwind.model.query import Table
from downwind.model.types import sql_type

MARK = "databaseChangeLog"
_MOST_FILLED = 64_000_000
# These change no table's name or columns.
_HARMLESS = re.compile(
    r"(?:add|drop|create)(?:All)?(?:ForeignKey|Unique|Check|Index|Sequence|Procedure|Function|Trigger)\w*|dropPrimaryKey"
    r"|(?:alter|rename)Sequence|load\w*Data|insert|update|delete|tagDatabase|set\w+Remarks|comment|rollback|output|stop"
    r"|preConditions|validCheckSum|modifySql|empty|addAutoIncrement|createSchema"
)


class Include(Struct, frozen=True, tag=True):
    path: str
    line: int
    #: The path starts from the changelog's folder, and not from the class path.
    relative: bool
    #: It is a folder, all of whose files run in the order of their names.
    folder: bool = False


class Changes(Struct, frozen=True, tag=True):
    statements: tuple[facts.Statement, ...]


@dataclass(slots=True)
class _Node:
    tag: str
    line: int
    given: dict[str, str] = field(default_factory=dict)
    children: "list[_Node]" = field(default_factory=list)
    text: str = ""
    text_line: int = 0

    def all(self, tag: str) -> "list[_Node]":
        return [child for child in self.children if child.tag == tag]

    def flag(self, key: str) -> bool:
        return self.given.get(key, "").lower() == "true"


def read_changelog(path: str, text: str, dialect: str) -> list[Include | Changes]:
    try:
        root = (
            _from_xml(text)
            if path.endswith(".xml")
            else _from_yaml(MARK, yaml.load(text, duplicates=True), 1).children[0]
        )
    except (expat.ExpatError, yaml.YamlError, IndexError) as error:
        line = getattr(error, "lineno", None) or getattr(error, "line", 1)
        return [Changes((facts.Unread(line, f"the changelog is not read: {error}"),))]
    stated = {
        one.given.get("name", ""): one.given.get("value", "")
        for one in reversed(root.all("property"))
        if _applies(one, dialect)
    }
    if text.count("${") * max(map(len, stated.values()), default=0) > _MOST_FILLED:
        return [Changes((facts.Unread(1, "the changelog is not read: its properties expand to too much text"),))]
    found: list[Include | Changes] = []
    for node in root.children if root.tag == MARK else ():
        _fill(node, stated)
        for change in (node.children if node.tag == "changeSet" else [node]) if _applies(node, dialect) else ():
            if change.tag in ("include", "includeAll", "sqlFile") and _applies(change, dialect):
                target = change.given.get("file") or change.given.get("path", "")
                found.append(
                    Include(target, change.line, change.flag("relativeToChangelogFile"), change.tag == "includeAll")
                )
            elif change is not node and _applies(change, dialect):
                earlier = found.pop() if found and isinstance(found[-1], Changes) else Changes(())
                assert isinstance(earlier, Changes)
                found.append(
                    Changes((*earlier.statements, *_statements(change, dialect, bool(node.all("preConditions")))))
                )
    return found


def _from_xml(text: str) -> _Node:
    parser, stack = expat.ParserCreate(), [_Node("", 1)]

    def start(tag: str, given: dict[str, str]) -> None:
        stack.append(_Node(tag.rpartition(":")[2], parser.CurrentLineNumber, given))
        stack[-2].children.append(stack[-1])

    def add(data: str) -> None:
        stack[-1].text_line = stack[-1].text_line or parser.CurrentLineNumber
        stack[-1].text += data

    def refuse(*_declaration: object) -> None:
        raise yaml.YamlError("it declares entities", parser.CurrentLineNumber)

    parser.StartElementHandler, parser.CharacterDataHandler, parser.EntityDeclHandler = start, add, refuse
    parser.EndElementHandler = lambda _tag: stack.pop()
    parser.Parse(text, True)
    return stack[0].children[0]


def _from_yaml(tag: str, value: object, line: int) -> _Node:
    """`changes` and `columns` are lists that XML does without."""
    node = _Node(tag, line)
    if isinstance(value, list):
        node.children = [child for one in value for child in _from_yaml(tag, one, line).children]
    for key, inner in value.items() if isinstance(value, yaml.Mapping) else ():
        at = value.lines[key]  # type: ignore[attr-defined]
        if isinstance(inner, dict | list):
            child = _from_yaml(key, inner, at)
            node.children += child.children if key in ("changes", "columns") else [child]
        elif key in ("sql", "selectQuery"):
            text, first = str(inner), at + ("\n" in str(inner))
            if tag in ("sql", "createView"):
                node.text, node.text_line = text, first
            else:
                node.children.append(_Node(key, at, text=text, text_line=first))
        else:
            node.given[key] = str(inner)
            node.line = at if key == "name" else node.line
    return node


def _fill(node: _Node, stated: dict[str, str]) -> None:
    def filled(text: str) -> str:
        return re.sub(r"\$\{([^}]*)\}", lambda match: stated.get(match[1], match[0]), text)

    node.given, node.text = {key: filled(value) for key, value in node.given.items()}, filled(node.text)
    for child in node.children:
        _fill(child, stated)


def _applies(node: _Node, dialect: str) -> bool:
    """One changelog may serve several engines."""
    words = re.findall(r"!?\w+", node.given.get("dbms", "").lower())
    words += [word for word in re.findall(r"\w+", node.given.get("context", "").lower()) if dialect_named(word)]
    wanted = {dialect_named(word) for word in words if word[0] != "!" and word != "all"}
    return (not wanted or dialect in wanted) and dialect not in {
        dialect_named(word[1:]) for word in words if word[0] == "!"
    }


def _name(node: _Node, *keys: str) -> str:
    """Liquibase quotes a name in mixed case, and leaves any other to be folded."""
    name = next((node.given[key] for key in keys if key in node.given), "")
    return name.lower() if name.isupper() else name


def _column(node: _Node, dialect: str) -> facts.Column:
    limits = node.all("constraints")
    required = any(one.flag("primaryKey") or one.given.get("nullable", "").lower() == "false" for one in limits)
    has_default = node.flag("autoIncrement") or any(key.startswith("defaultValue") for key in node.given)
    kind = sql_type(node.given.get("type", "").removeprefix("java.sql.Types."), dialect)
    return facts.Column(_name(node, "name"), node.line, kind, not required, has_default)


def _statements(node: _Node, dialect: str, guarded: bool) -> Iterator[facts.Statement]:
    """A change that is `guarded` by a precondition may be skipped."""
    from downwind.sql.reading.script import read_script

    tag, line, schema = node.tag, node.line, _name(node, "schemaName")
    name = _name(node, "tableName", "viewName", "oldTableName", "oldViewName")
    table, column = (
        Table((schema, name) if schema and "$" not in schema else (name,), line),
        _name(node, "columnName", "oldColumnName"),
    )
    columns = tuple(_column(one, dialect) for one in node.all("column"))
    spelt = node.given.get("newDataType") or node.given.get("columnDataType")
    if tag == "sql" or (tag == "createView" and node.text.strip()):
        start = (
            "" if tag == "sql" or node.flag("fullDefinition") else f"create or replace view {'.'.join(table.parts)} as "
        )
        yield from read_script("\n" * (node.text_line - 1) + start + node.text, dialect)
    elif _HARMLESS.fullmatch(tag):
        return
    elif not name or "$" in name:
        yield facts.Unread(line, f"the change `{tag}` is not understood")
    elif tag == "createTable":
        yield facts.Create(table, columns=columns, if_missing=guarded)
    elif tag in ("dropTable", "dropView"):
        yield facts.Drop(table)
    elif tag in ("renameTable", "renameView"):
        yield facts.Rename(table, (_name(node, "newTableName", "newViewName"),))
    elif tag == "addColumn":
        yield from (facts.AddColumn(table, one) for one in columns)
    elif tag == "dropColumn":
        yield from (facts.DropColumn(table, one.name, one.line) for one in columns or [facts.Column(column, line)])
    elif tag in ("renameColumn", "modifyDataType"):
        yield facts.AlterColumn(
            table, column, line, _name(node, "newColumnName") or None, sql_type(spelt, dialect) if spelt else None
        )
    elif tag.endswith("NotNullConstraint"):
        yield facts.AlterColumn(table, column, line, nullable=tag.startswith("drop"))
    elif tag.endswith("DefaultValue"):
        yield facts.AlterColumn(table, column, line, has_default=tag.startswith("add"))
    elif tag == "addPrimaryKey":
        yield from (
            facts.AlterColumn(table, one.strip(), line, nullable=False) for one in _name(node, "columnNames").split(",")
        )
    else:
        yield facts.Unread(line, f"the change `{tag}` is not understood", table, "view" if tag == "createView" else "")
