"""Renders a dbt node, and reads the SQL that comes out."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from downwind.model.dialects import DIALECTS
from downwind.model.facts import Run, Statement, Unread
from downwind.model.memo import Question, encode
from downwind.model.query import HOLE, Table
from downwind.model.text import Lines
from downwind.readers.dbt import names
from downwind.readers.dbt.context import Context, TooEarly, World
from downwind.readers.dbt.project import Body, Node, Outcome, Outline, Project
from downwind.readers.dbt.settings import as_list, is_true, mapping, merged, node_settings, plain
from downwind.readers.sql.cursor import Locate, Text
from downwind.readers.sql.parse import parse_query
from downwind.readers.templates import sandbox
from downwind.readers.templates.lines import Rendered

#: The compiled SQL of a node under `target/`, if there is some and it is not stale.
Compiled = Callable[[], str | None]

_UNDEFINED = re.compile(r"'(\w+)' is undefined")
_DISABLED = re.compile(r"\benabled\s*=\s*false\b", re.IGNORECASE)
_MOST_MISSING_MACROS = 8


def outline(project: Project, node: Node, source: str, compiled: Compiled) -> Outcome:
    """A node's settings and name, and its SQL unless that has to wait for the nodes before it."""
    asked: dict[Question, str] = {}
    attempt = partial(_attempt, project, node, source, None, asked)
    late = False
    try:
        context, marked = attempt()
        config = _settings(context, source, failed=not isinstance(marked, str))
        body = _body(attempt, context, marked, source, config, compiled) if is_true(config["enabled"]) else Body()
    except TooEarly:
        late = True
        context, marked = attempt(execute=False)
        config = _settings(context, source, failed=not isinstance(marked, str))
        body = Body(uses=_uses(context, source))
    switched = bool(config.pop("switched"))
    relation = _relation(context, config)
    result = Outline(config, is_true(config["enabled"]), relation, body.uses, late, switched, encode(body))
    return Outcome(result, list((asked | context.asked).items()))


def late_body(
    project: Project, node: Node, source: str, config: dict[str, Any], world: World, compiled: Compiled
) -> tuple[Body, list[Question]]:
    """A node's SQL, with the macros that it asked for."""
    asked: dict[Question, str] = {}
    attempt = partial(_attempt, project, node, source, world, asked)
    return _body(attempt, *attempt(), source, config, compiled), list(asked)


def rendered_values(project: Project, values: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Settings that belong to no node, such as a profile's or a source's, with their Jinja rendered."""
    context = Context(project, Node("source", project.root, "", "", {}, {}), execute=False)
    return [{key: _rendered(context, value) for key, value in one.items()} for one in values]


def _attempt(
    project: Project, node: Node, source: str, world: World | None, asked: dict[Question, str], **how: bool
) -> tuple[Context, str | sandbox.TemplateFailed]:
    """A macro that does not exist is given a stand-in, so that the SQL around it can still be read."""
    missing: dict[str, bool] = {}
    while True:
        context = Context(project, node, world, **how)
        for name, is_package in missing.items():
            context.stand_in_for_missing(name, is_package=is_package)
        try:
            with sandbox.limits():
                return context, sandbox.render(source, context, lines=True)
        except sandbox.TemplateFailed as error:
            undefined = _UNDEFINED.fullmatch(str(error))
            if not undefined or undefined[1] in missing or len(missing) >= _MOST_MISSING_MACROS:
                return context, error
            everywhere = "\n".join([source, *context.macros_used])
            missing[undefined[1]] = bool(re.search(rf"\b{undefined[1]}\.\w+\s*\(", everywhere))
        except sandbox.Escape as escape:
            if isinstance(escape, TooEarly):
                raise
            return context, sandbox.TemplateFailed("it calls `return` outside a macro")
        finally:
            asked |= context.asked


def _rendered(context: Context, value: Any) -> Any:
    try:
        with sandbox.limits():
            return plain(context.text(value))
    except (sandbox.TemplateFailed, sandbox.Escape):
        return HOLE


def _settings(context: Context, source: str, *, failed: bool) -> dict[str, Any]:
    own = node_settings(context.config.own())
    if failed and "enabled" not in own and _DISABLED.search(source):
        own["enabled"] = False
    config = merged(merged(context.node.config, own), context.node.forced)
    switched = "{" in str(config.get("enabled")) or (
        "enabled" in own and bool(re.search(r"enabled\s*=[^\n]*var\(", source))
    )
    config = {key: _rendered(context, value) for key, value in ({"enabled": True} | config).items()}
    if contract := mapping(config.get("contract")):
        config["contract"] = {"enforced": is_true(_rendered(context, contract.get("enforced")))}
    return config | {"switched": switched}


def _relation(context: Context, config: dict[str, Any]) -> tuple[str, ...]:
    """A node's database, schema and table, by the project's own `generate_*_name` macros where it has them."""
    project, target = context.project, context.project.target
    described = context.describe() | {"config": config}
    schema = config.get("schema") or config.get("dataset")
    database, alias = config.get("database") or config.get("project"), config.get("alias")
    defaults = {
        "database": (database, database or target.get("database")),
        "schema": (schema, f"{target['schema']}_{str(schema).strip()}" if schema else target["schema"]),
        "alias": (alias, alias or context.node.name),
    }
    for_env = lambda custom, _node: custom if custom and target["name"] == "prod" else target["schema"]  # noqa: E731
    context.stand_in("generate_schema_name_for_env", for_env)
    parts = []
    for part, (custom, default) in defaults.items():
        name = f"generate_{part}_name"
        macro = context.macro(project.root, name) or context.dispatched(name, None)
        try:
            with sandbox.limits():
                value = config.get(f"target_{part}") or (macro(custom or None, described) if macro else default)
        except (sandbox.TemplateFailed, sandbox.Escape):
            value = default
        parts.append(str(value or "").strip().strip('`"').lower())
    if not parts[0] or HOLE in parts[0] or parts[0] == "none":
        del parts[0]
    return tuple(parts)


def _uses(context: Context, source: str, *, spelt_too: bool = False) -> tuple[Table, ...]:
    spelt = {table.parts: table.line for table in reversed(names.mentioned(source))}
    return tuple(
        Table(parts, spelt.get(parts, 1)) for parts in dict.fromkeys([*context.uses, *(spelt if spelt_too else ())])
    )


def _body(
    attempt: Callable[..., tuple[Context, str | sandbox.TemplateFailed]],
    context: Context,
    marked: str | sandbox.TemplateFailed,
    source: str,
    config: dict[str, Any],
    compiled: Compiled,
) -> Body:
    dialect = context.project.dialect
    if context.node.kind == "seed":
        return Body()
    if context.node.path.endswith(".py"):
        return Body(gaps=[(1, "a Python model is not read")], uses=tuple(names.mentioned(source)))
    body = Body(keys=_keys(config, source, dialect))
    forms = [(context, marked)]
    if (
        context.has_two_forms
        and config.get("materialized") not in ("table", "view", "ephemeral")
        and isinstance(marked, str)
    ):
        forms.append(attempt(incremental=True))
    for one, text in forms:
        body.uses += tuple(
            use for use in _uses(one, source, spelt_too=not isinstance(text, str)) if use not in body.uses
        )
        if not isinstance(text, str):
            body.gaps.append((text.line or 1, f"it cannot be rendered, because {text}"))
            continue
        rendered = Rendered(source, text, one.handed)
        statements = _read(rendered.text, dialect, rendered.locate)
        body.gaps += [(_line_of(gap, source), gap) for gap in one.gaps]
        if statements not in body.forms:
            body.forms.append(statements)
    failed = not body.forms or context.missing_macros or any(isinstance(one, Unread) for one in body.forms[0])
    if failed and (sql := compiled()):
        words: dict[str, int] = {}
        lines = Lines(source)
        for word in re.finditer(r"\w+", source):
            words.setdefault(word[0].lower(), lines.at(word.start()))
        statements = _read(sql, dialect, lambda _offset, word: (words.get(word.lower(), 1), False))
        if not any(isinstance(one, Unread) for one in statements):
            return Body([statements], _uses(context, source, spelt_too=True), [], body.keys, compiled=True)
    return body


def _read(sql: str, dialect: str, locate: Locate) -> tuple[Statement, ...]:
    """A model is one query, so the splitting of scripts is only a second try."""
    try:
        return (Run(parse_query(Text(sql, DIALECTS[dialect], locate), 0, len(sql)), 1),)
    except Exception:  # the second try meets the same trouble, and says what it is
        from downwind.readers.sql.script import read_sql

        return read_sql(sql, dialect, locate)


def _keys(config: dict[str, Any], source: str, dialect: str) -> tuple[tuple[str, int], ...]:
    if config.get("materialized") in ("table", "view", "ephemeral"):
        return ()
    given = [str(name) for key in ("unique_key", "updated_at", "check_cols") for name in as_list(config.get(key))]
    named = [name for name in given if name.isidentifier() and name != "all" and HOLE not in name]
    return tuple((DIALECTS[dialect].fold(name), _line(rf"[\"']{name}[\"']", source)) for name in named)


def _line_of(gap: str, source: str) -> int:
    """The line that mentions what a gap names, or else the first that asks the warehouse."""
    named = re.search(r"`([^`]+)`", gap)
    return _line(re.escape(named[1]) if named else r"run_query|statement\(|get_relations_by|get_single_value", source)


def _line(pattern: str, source: str) -> int:
    found = re.search(pattern, source)
    return source.count("\n", 0, found.start()) + 1 if found else 1
