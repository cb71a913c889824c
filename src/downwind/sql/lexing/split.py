"""Splits tokens into statements."""

from collections.abc import Iterator

from downwind.sql.lexing.clean import BATCH_END
from downwind.sql.lexing.tokens import Token

ROUTINES = frozenset({"function", "procedure", "proc", "trigger", "macro", "task", "event"})
_OBJECTS = ROUTINES | {"table", "view", "index", "schema", "type", "sequence", "database", "policy", "rule"}
_OBJECTS |= {"synonym", "stream", "pipe"}
_NOT_A_BLOCK = frozenset({"transaction", "tran", "work", "distributed", ";"})
_OWN_END = frozenset({"if", "loop", "while", "repeat", "for"})
# T-SQL needs no semicolons, so these words begin a statement wherever they cannot continue one.
_TSQL_STARTS = frozenset({
    "select", "insert", "update", "delete", "merge", "create", "alter", "drop", "truncate", "declare", "set", "if",
    "else", "while", "begin", "end", "exec", "execute", "print", "return", "commit", "rollback", "raiserror",
    "throw", "use", "grant", "open", "close", "fetch", "deallocate", "with", "bulk", "enable", "disable",
})  # fmt: skip
_CONTINUED_BY_SELECT = frozenset({"union", "all", "except", "intersect", "as", "for"})


def created_kind(tokens: list[Token], start: int = 0) -> tuple[str, int]:
    """What a CREATE or ALTER is about, and where that word is. Modifiers of any sort may come first."""
    for index in range(start + 1, min(start + 24, len(tokens))):
        key = tokens[index].key
        if key in _OBJECTS:
            if key == "table" and index + 1 < len(tokens) and tokens[index + 1].key == "function":
                continue
            return key, index
        if key in ("as", "on", "for", ";", "from", "like", "add", "set"):
            break
    return "", start


def statements(tokens: list[Token], sql: str, dialect: str) -> Iterator[list[Token]]:
    start = 0
    while start < len(tokens):
        if tokens[start].key in (";", BATCH_END):
            start += 1
            continue
        routine = tokens[start].key in ("create", "alter") and created_kind(tokens, start)[0] in ROUTINES
        if dialect == "tsql":
            end = _batch_end(tokens, start) if routine else _tsql_end(tokens, start)
        else:
            end = _routine_end(tokens, start) if routine else _plain_end(tokens, start, sql)
        yield tokens[start:end]
        start = end


def _plain_end(tokens: list[Token], start: int, sql: str) -> int:
    for index in range(start + 1, len(tokens)):
        key = tokens[index].key
        if key in (";", BATCH_END):
            return index
        # A forgotten semicolon must not hide the next definition.
        if key in ("create", "alter", "drop", "rename") and sql[tokens[index].start - 1] == "\n":
            kind, at = created_kind(tokens, index)
            if kind and (key == "create" or (kind in ("table", "view") and at == index + 1)):
                return index
    return len(tokens)


def _batch_end(tokens: list[Token], start: int) -> int:
    return next((index for index in range(start, len(tokens)) if tokens[index].key == BATCH_END), len(tokens))


def _routine_end(tokens: list[Token], start: int) -> int:
    depth = 0
    declaring = False
    for index in range(start, len(tokens)):
        key = tokens[index].key
        following = tokens[index + 1].key if index + 1 < len(tokens) else ";"
        if key == BATCH_END or (key == ";" and depth <= 0 and not declaring):
            return index
        if key == "declare" and depth == 0:
            declaring = True
        elif (key == "begin" and following not in _NOT_A_BLOCK) or (key == "case" and tokens[index - 1].key != "end"):
            depth, declaring = depth + 1, False
        elif key == "end" and following not in _OWN_END:
            depth -= 1
    return len(tokens)


def _tsql_end(tokens: list[Token], start: int) -> int:
    verb = tokens[start].key
    depth = cases = 0
    # Words that this statement may still take once, though they would otherwise begin another.
    awaited = _awaited(verb)
    for index in range(start + 1, len(tokens)):
        key, previous = tokens[index].key, tokens[index - 1].key
        if key in (";", BATCH_END):
            return index
        depth += (key == "(") - (key == ")")
        if key == "case":
            cases += 1
        elif key == "end" and cases:
            cases -= 1
        elif depth > 0 or cases or verb in ("merge", "grant") or previous == ".":
            continue
        elif key == "values":
            awaited = frozenset()
        elif key in awaited:
            verb, awaited = key, _awaited(key)
        elif key in _TSQL_STARTS and not _continues(verb, tokens, start, index):
            return index
    return len(tokens)


def _awaited(verb: str) -> frozenset[str]:
    return frozenset({
        "with": ("select", "insert", "update", "delete", "merge"),
        "insert": ("select", "exec", "execute"),
        "update": ("set",),
        "bulk": ("insert",),
    }.get(verb, ()))  # fmt: skip


def _continues(verb: str, tokens: list[Token], start: int, index: int) -> bool:
    key, previous = tokens[index].key, tokens[index - 1].key
    ahead = [token.key for token in tokens[index + 1 : index + 4]]
    if key == "with":
        is_cte = len(ahead) == 3 and ahead[0] != "(" and (ahead[1] == "(" or ahead[1:] == ["as", "("])
        return not is_cte or previous == "as" or (verb in ("create", "alter") and ahead[0] in ("check", "nocheck"))
    if key == "select":
        # A view's SELECT may follow its CTEs.
        is_view = verb in ("create", "alter") and previous == ")" and created_kind(tokens, start)[0] == "view"
        return previous in _CONTINUED_BY_SELECT or is_view
    if key == "if":
        return ahead[:1] == ["exists"] and ahead[1:2] != ["("]
    if key in ("bulk", "enable", "disable"):
        return verb == "alter" or ahead[:1] not in (["insert"], ["trigger"])
    if key == "fetch":
        return previous in ("rows", "row")
    if key in ("alter", "drop"):
        return previous == "or" or (verb == "alter" and bool(ahead) and ahead[0] not in _OBJECTS)
    if previous == "on":  # it ends a statement that sets an option, as `SET NOCOUNT ON` does
        return tokens[start].key != "set"
    return previous in ("for", "of") or (key == "set" and previous in ("delete", "update"))
