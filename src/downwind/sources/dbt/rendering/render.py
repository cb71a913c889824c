"""Renders a dbt node, and reads the SQL that comes out."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from downwind.model.dialects import DIALECTS
from downwind.model.facts import Run, Statement, Unread
from downwind.model.memo import Question, encode
from downwind.model.query import HOLE, Query, Table, hole
from downwind.model.settings import is_true, mapping, merged, plain
from downwind.model.text import Lines
from downwind.sources.dbt.reading import side_queries
from downwind.sources.dbt.reading.project import Body, Node, Outcome, Outline, Project
from downwind.sources.dbt.reading.settings import DEFERRED, node_settings
from downwind.sources.dbt.rendering.context import Context, TooEarly, World
from downwind.sql.lexing.cursor import Locate, Text
from downwind.sql.lowering.parse import parse_query
from downwind.sql.templates import refs, sandbox
from downwind.sql.templates.lines import Rendered

#: The compiled SQL of a node under `target/`, if there is some and it is not stale.
Compiled = Callable[[], str | None]
#: Renders a template as part of one node.
Attempt = Callable[..., tuple[Context, str | sandbox.TemplateFailed]]

_UNDEFINED = re.compile(r"'(\w+)' is undefined")
_DISABLED = re.compile(r"\benabled\s*=\s*false\b", re.IGNORECASE)
_PYTHON_SETTING = re.compile(r"""\b(enabled|materialized|alias|schema|database)\s*=\s*(False|True|["'][\w-]+)""")
_ENV_VAR = re.compile(r"""env_var\s*\(\s*\\?["'](\w+)""")
_MOST_MISSING_MACROS = 8


def outline(project: Project, node: Node, source: str, compiled: Compiled) -> Outcome:
    """A node's settings and name, and its SQL unless that has to wait for the nodes before it."""
    asked: dict[Question, str] = {}
    attempt = partial(_attempt, project, node, None, asked)
    late = False
    if node.path.endswith(".py") and node.kind == "model":
        source = _python_as_template(source)
    try:
        context, marked = attempt(source)
        config = _settings_anywhere(attempt, context, source, failed=not isinstance(marked, str))
        is_read = is_true(config["enabled"]) or config["optional"]
        body = _body(attempt, context, marked, source, config, compiled) if is_read else Body()
    except TooEarly:
        late = True
        context, marked = attempt(source, execute=False)
        config = _settings_anywhere(attempt, context, source, failed=not isinstance(marked, str))
        body = Body(uses=_uses(context, source))
    switched, optional = bool(config.pop("switched")), bool(config.pop("optional"))
    relation = other = _relation(context, config)
    if project.other_target:
        asked |= context.asked
        context = Context(project, node, execute=False, target=project.other_target)
        other = _relation(context, config)
    result = Outline(
        config, is_true(config["enabled"]), relation, other, body.uses, late, switched, encode(body), optional
    )
    return Outcome(result, list((asked | context.asked).items()))


def late_body(
    project: Project, node: Node, source: str, config: dict[str, Any], world: World, compiled: Compiled
) -> tuple[Body, list[Question]]:
    """A node's SQL, with the macros that it asked for."""
    asked: dict[Question, str] = {}
    attempt = partial(_attempt, project, node, world, asked)
    return _body(attempt, *attempt(source), source, config, compiled), list(asked)


def rendered_values(project: Project, values: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Settings that belong to no node, such as a profile's or a source's, with their Jinja rendered."""
    context = Context(project, Node("source", project.root, "", "", {}, {}), execute=False)
    return [{key: _rendered(context, value) for key, value in one.items()} for one in values]


def _python_as_template(source: str) -> str:
    """A Python model's settings and refs, which dbt requires to be literals, each on its own line."""
    source = re.sub(r"(?m)^[ \t]*#.*", "", source)
    call = re.search(r"\bdbt\.config\s*\(([^)]*)", source)
    given = _PYTHON_SETTING.findall(call[1]) if call else []
    config = {"materialized": "table"} | {key: value.strip("\"'") for key, value in given}
    lines = [f"{{{{ config({config!r}) }}}}", *[""] * source.count("\n")]
    for use in re.finditer(r"""\bdbt\.((?:ref|source)\s*\([\w\s"',=.-]*\))""", source):
        if refs.mentioned(use[1]):
            lines[source.count("\n", 0, use.start())] += f"{{{{ {' '.join(use[1].split())} }}}}"
    return "\n".join(lines)


def _attempt(
    project: Project, node: Node, world: World | None, asked: dict[Question, str], source: str, **how: Any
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


def _settings_anywhere(attempt: Attempt, context: Context, source: str, *, failed: bool) -> dict[str, Any]:
    """A model that only the other target builds is a reader all the same."""
    config, other = _settings(context, source, failed=failed), context.project.other_target
    if other and not is_true(config["enabled"]):
        there, marked = attempt(source, execute=False, target=other)
        config["enabled"] = _settings(there, source, failed=not isinstance(marked, str))["enabled"]
    return config


def _settings(context: Context, source: str, *, failed: bool) -> dict[str, Any]:
    own = node_settings(context.config.own())
    if failed and "enabled" not in own and _DISABLED.search(source):
        own["enabled"] = False
    config = merged(merged(context.node.config, own), context.node.forced)
    switched = "{" in str(config.get("enabled")) or (
        "enabled" in own and bool(re.search(r"enabled\s*=[^\n]*var\(", source))
    )
    stated = (
        "".join(re.findall(r"(?m)enabled\s*=.*|\bset\s.*", source)) if "enabled" in own else str(config.get("enabled"))
    )
    stated += str([context.project.vars[context.project.root].get(name) for name in re.findall(r"\w+", stated)])
    optional = not _DISABLED.search(source) and any(one not in context.project.env for one in _ENV_VAR.findall(stated))
    config = {
        key: _rendered(context, value) for key, value in ({"enabled": True} | config).items() if key not in DEFERRED
    }
    if types := mapping(config.get("column_types")):
        spelt = {kind: _rendered(context, kind) for kind in dict.fromkeys(map(str, types.values()))}
        config["column_types"] = {name: spelt[str(kind)] for name, kind in types.items()}
    if contract := mapping(config.get("contract")):
        config["contract"] = {"enforced": is_true(_rendered(context, contract.get("enforced")))}
    return config | {"switched": switched, "optional": optional}


def _relation(context: Context, config: dict[str, Any]) -> tuple[str, ...]:
    """A node's database, schema and table, by the project's own `generate_*_name` macros where it has them."""
    project, target = context.project, context.target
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
    spelt = {table.parts: table.line for table in reversed(refs.mentioned(source))}
    return tuple(
        Table(parts, spelt.get(parts, 1)) for parts in dict.fromkeys([*context.uses, *(spelt if spelt_too else ())])
    )


def _body(
    attempt: Attempt,
    context: Context,
    marked: str | sandbox.TemplateFailed,
    source: str,
    config: dict[str, Any],
    compiled: Compiled,
) -> Body:
    dialect = context.project.dialect
    if context.node.kind == "seed":
        return Body()
    if context.node.path.endswith(".py") and context.node.kind == "model":
        return Body(gaps=[(1, "a Python model is not read")], uses=tuple(refs.mentioned(source)))
    keys = side_queries.own_columns(config, context.node.kind, dialect)
    body = Body(keys=tuple((DIALECTS[dialect].fold(key), _key_line(key, source)) for key in keys if key.isidentifier()))
    forms = [(context, marked)]
    if (
        context.has_two_forms
        and config.get("materialized") not in ("table", "view", "ephemeral")
        and isinstance(marked, str)
    ):
        forms.append(attempt(source, incremental=True))
    for one, text in forms:
        body.uses += tuple(
            use for use in _uses(one, source, spelt_too=not isinstance(text, str)) if use not in body.uses
        )
        if not isinstance(text, str):
            body.gaps.append((text.line or 1, f"it cannot be rendered, because {text}"))
            continue
        rendered = Rendered(source, text, one.handed)
        statements = _read(rendered.text, dialect, rendered.locate)
        body.gaps += [(_line_of(gap, source), gap) for gap in _gaps(one, rendered.text)]
        body.guessed |= one.guessed
        if statements not in body.forms:
            body.forms.append(statements)
    body.side_queries = _side_queries(attempt, [one for one, _ in forms], source, keys)
    failed = not body.forms or context.missing_macros or any(isinstance(one, Unread) for one in body.forms[0])
    if failed and (sql := compiled()):
        statements = _read(sql, dialect, _by_word(source))
        if not any(isinstance(one, Unread) for one in statements):
            return Body([statements], _uses(context, source, spelt_too=True), [], body.keys, compiled=True)
    return body


def _gaps(context: Context, sql: str) -> list[str]:
    """A missing macro that only feeds a hook, a header or the like hides nothing of the query."""
    own = context.config.own()
    idle = str([value for key, value in own.items() if key in DEFERRED or not node_settings({key: value})])
    harmless = [name for name in context.missing_macros if hole(name) in idle and hole(name) not in sql.lower()]
    return [gap for gap in context.gaps if not any(f"the macro `{name}`" in gap for name in harmless)]


def _side_queries(attempt: Attempt, contexts: list[Context], source: str, keys: list[str]) -> list[Query]:
    context, dialect = contexts[0], contexts[0].project.dialect
    texts = [f"select {key} from {refs.THIS}.this" for key in keys if not key.isidentifier()]
    texts += [sql for one in contexts for sql in one.queries if "dbt__" in sql]
    for hook in side_queries.hooks(
        merged(merged(context.node.config, node_settings(context.config.own())), context.node.forced)
    ):
        ran, marked = attempt(hook, incremental=True)
        texts += (
            [sql for sql in (Rendered(hook, marked).text, *ran.queries) if "dbt__" in sql]
            if isinstance(marked, str)
            else []
        )
    texts += [query for sql in texts for query in side_queries.named_in_ddl(sql, dialect)]
    locate = _by_word(source) if texts else None
    statements = [one for sql in dict.fromkeys(texts) if locate for one in _read(sql, dialect, locate)]
    if other := side_queries.other_branches(source, context.has_var):
        turned, marked = attempt(other, incremental=context.config.get("materialized") == "incremental")
        if isinstance(marked, str):
            rendered = Rendered(other, marked, turned.handed)
            statements += _read(rendered.text, dialect, rendered.locate)
    return [one.query for one in statements if isinstance(one, Run)]


def _by_word(source: str) -> Locate:
    """For SQL that bears no marks: a name is on the first line of the template that spells it."""
    words: dict[str, int] = {}
    lines = Lines(source)
    for word in re.finditer(r"\w+", source):
        words.setdefault(word[0].lower(), lines.at(word.start()))
    return lambda _offset, word: (words.get(word.lower(), 1), False)


def _read(sql: str, dialect: str, locate: Locate) -> tuple[Statement, ...]:
    """A model is one query, so the splitting of scripts is only a second try."""
    try:
        return (Run(parse_query(Text(sql, DIALECTS[dialect], locate), 0, len(sql)), 1),)
    except Exception:  # the second try meets the same trouble, and says what it is
        from downwind.sql.reading.script import read_sql

        return read_sql(sql, dialect, locate)


def read_side_query(sql: str, dialect: str, line: int) -> list[Query]:
    """SQL from a setting, all of which is on one line."""
    return [one.query for one in _read(sql, dialect, lambda _offset, _word: (line, False)) if isinstance(one, Run)]


def _key_line(name: str, source: str) -> int:
    return _line(rf"[\"']{name}[\"']", source)


def _line_of(gap: str, source: str) -> int:
    """The line that mentions what a gap names, or else the first that asks the warehouse."""
    named = re.search(r"`([^`]+)`", gap)
    return _line(re.escape(named[1]) if named else r"run_query|statement\(|get_relations_by|get_single_value", source)


def _line(pattern: str, source: str) -> int:
    found = re.search(pattern, source)
    return source.count("\n", 0, found.start()) + 1 if found else 1
