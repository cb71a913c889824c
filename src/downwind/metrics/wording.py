"""Terms as short SQL for people to read."""

from downwind.metrics import terms as t
from downwind.metrics.terms import Term
from downwind.metrics.totals import table_name, total_of

_INFIX = {
    "eq": "=", "neq": "<>", "lt": "<", "lte": "<=", "add": "+", "sub": "-", "mul": "*", "div": "/", "and": "and",
    "or": "or", "like": "like", "ilike": "ilike", "dpipe": "||", "mod": "%", "nullsafeeq": "is not distinct from",
    "nullsafeneq": "is distinct from",
}  # fmt: skip
_FLIPPED = {"eq": "=", "neq": "<>", "lt": ">", "lte": ">="}
_FRAMES = {
    "null": "{} is null", "notnull": "{} is not null", "not": "not {}", "surely": "{}", "left": "{} (left join)",
    "timed": "{}", "desc": "{} desc", "date": "date({})",
}  # fmt: skip
_WORDS = {"nothing": "null", "true": "true", "false": "false", "query": "(a subquery)", "currentdate": "current_date"}
_DEEPEST = 6


def said(term: Term, depth: int = 0, *, spelt: bool = False) -> str:
    """A part that was read as a column goes by that name, unless it is `spelt` out."""
    op, args = term.op, term.args
    if term.label and not (spelt and args and not op.startswith("of ")):
        return term.label
    if term.is_constant:
        return op[1:] if op[0] == "#" else "'" + op[1:].replace("'", "''") + "'"
    if op in _WORDS or depth > _DEEPEST:
        return _WORDS.get(op, "...")
    if total := total_of(term):
        name, _, distinct = total.function.partition(" ")
        value = "*" if name == "count" and not distinct else f"{distinct} {said(total.value, depth + 1)}".strip()
        tests = " and ".join(sorted(_nested(test, depth, "and") for test in total.tests))
        return f"{name}({value}{' where ' * bool(tests)}{tests})"
    parts = [_nested(arg, depth, op) for arg in args if arg.op != "among"]
    if op == "or" and (listed := _listed(term)):
        return listed
    if op == "mul" and len(args) == 2 and (factor := args[0].number) and 1e-15 < factor < 1 and not (1 / factor) % 1:
        return f"{parts[1]} / {1 / factor:f}"
    if op == "eq" and parts[0] == parts[1]:  # a join on columns of one name
        return parts[0]
    if op.startswith("window"):
        return f"{parts[0].replace('rownumber', 'row_number')} over ({', '.join(parts[1:])})"
    if op in _FLIPPED and not args[0].columns and args[1].columns:
        return f"{parts[1]} {_FLIPPED[op]} {parts[0]}"
    if op in _INFIX:
        return f" {_INFIX[op]} ".join(parts)
    if op in _FRAMES or op.startswith("of "):
        return _FRAMES.get(op, "{}").format(parts[0])
    if op == "case":
        branches = "".join(
            f"when {test} then {result} " for test, result in zip(parts[:-1:2], parts[1::2], strict=True)
        )
        return f"case {branches}else {parts[-1]} end"
    name, _, options = op.partition(" ")
    if name == "key":
        return f"{parts[0]}.{options}"
    if t.is_hidden(term):
        return "?"
    if name in ("word", "name"):
        return options
    return f"{name}({', '.join([*parts, *options.split()])})"


def _nested(term: Term, depth: int, outer: str) -> str:
    text = said(term, depth + 1)
    is_loose = term.op in ("and", "or", "add", "sub") and not term.label and not _listed(term)
    return f"({text})" if is_loose and (outer in _INFIX or outer in _FRAMES) and outer != "timed" else text


def _listed(term: Term) -> str:
    """`a = 1 or a = 2` as `a in (1, 2)`."""
    if term.op != "or" or not all(part.op == "eq" and any(a.is_constant for a in part.args) for part in term.args):
        return ""
    pairs = [sorted(part.args, key=lambda arg: arg.is_constant) for part in term.args]
    if len(t.unique(subject for subject, _ in pairs)) > 1:
        return ""
    return f"{said(pairs[0][0])} in ({', '.join(sorted(said(value) for _, value in pairs))})"


def contrasted(one: Term, other: Term) -> tuple[str, str]:
    """Two terms that differ, spelt out only as far as it takes to show it."""
    for _ in range(20):
        for spelt in (False, True):
            if (texts := (said(one, spelt=spelt), said(other, spelt=spelt)))[0] != texts[1]:
                return texts
        pairs = [(a, b) for a, b in zip(one.args, other.args, strict=False) if a.key != b.key]
        if not pairs or "among" in (pairs[0][0].op, pairs[0][1].op):
            break
        one, other = pairs[0]
    homes = [", ".join(sorted(map(table_name, term.tables))) for term in (one, other)]
    if homes[0] == homes[1]:
        return said(one), f"{said(other)}, over other rows"
    return f"{said(one)} of {homes[0]}", f"{said(other)} of {homes[1]}"
