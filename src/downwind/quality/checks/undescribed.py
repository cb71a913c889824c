"""What no JSON may hold, whatever the contract says: NaN, infinity, NUL, integers past 64 bits, and a key twice.

`Contract.validate` refuses the same. Engines other than DuckDB have parsed their JSON, and no longer show how it was
written.
"""

from collections.abc import Callable, Iterable, Sequence

from downwind.contracts.values import WIRE_INTEGERS
from downwind.quality.checks.check import Check, Failure, Plan, Scope

_WHAT = "holds NaN, infinity, NUL or an integer past 64 bits"
# DuckDB limits how deep an expression may be.
_MOST_COUNTED = 200
_ADVICE = "Many readers of JSON refuse or change such a value. Fix the producer."


def _above(limit: int) -> str:
    digits = str(limit)
    same_length = (
        f"{digits[:at]}[{int(digit) + 1}-9][0-9]{{{len(digits) - at - 1}}}"
        for at, digit in enumerate(digits)
        if digit != "9"
    )
    return f"(?:[0-9]{{{len(digits) + 1},}}|{'|'.join(same_length)})"


_INSIDE = r'"(?:[^"\\]|\\.)*'
# DuckDB writes a double again in its shortest form, and leaves a number that no double holds as it was.
_HUGE = r"[0-9.]+[eE]\+?0*(?:309|3[1-9][0-9]|[4-9][0-9]{2}|[1-9][0-9]{3,})|(?:[2-9]|1\.[89]|1[0-9])[0-9.]*[eE]\+?308"
_NUMBER = f"-?(?:(?i:nan|inf(?:inity)?)|{_HUGE})|{_above(WIRE_INTEGERS[1])}|-{_above(-WIRE_INTEGERS[0])}"
# Whole strings are stepped over, so that the text "NaN" is no number.
_BEFORE = rf'(?:[^"]|{_INSIDE}")*'
_ODD = rf"^(?:{_BEFORE}{_INSIDE}\\u0000|(?:{_BEFORE}[\s:,\[])?(?:{_NUMBER})(?:[\s,\]}}]|$))"


def plan_whole(plan: Plan, scope: Scope, raw: str, line: int) -> None:
    """Of a JSON value that has no type, items or keys in the contract."""
    if plan.sql.keeps_json:
        breaks = plan.sql.search(plan.sql.json_text(raw), _ODD)
        plan.add_rows(scope, "contents.type", "data-type", line, breaks, "''", _WHAT, _ADVICE)


def plan_repeats(plan: Plan, scope: Scope, keys: str, members: Sequence[str], line: int) -> None:
    """Of a JSON object. Readers differ on which of two values of one key they take."""
    sql = plan.sql
    if sql.keeps_json:
        # Most objects have only declared keys, which are quicker to count than to compare.
        found = " + ".join(f"cast({one} is not null as int)" for one in members[:_MOST_COUNTED]) or "1"
        breaks = f"case when {sql.size(keys)} > {found} then {sql.has_repeats(keys)} end"
        advice = "JSON parsers disagree on which value to use. Fix the producer."
        plan.add_rows(scope, "repeats.type", "data-type", line, breaks, "''", "has a key twice", advice)


def plan_strays(plan: Plan, scope: Scope, holder: str, names: Callable[[], list[str]], line: int) -> None:
    """Of the undeclared keys of a JSON object. It costs nothing unless there are some."""
    sql = plan.sql

    def judge() -> Iterable[Failure]:
        raws = {name: sql.json_members(holder, [name], None)[0] for name in names()}
        odd = {name: sql.search(sql.json_text(raw), _ODD) for name, raw in raws.items()}
        odd |= {name: f"list_contains({sql.json_keys(holder)}, {sql.text(name)})" for name in raws if "\0" in name}
        if scope.masked and odd:
            odd = {"": " or ".join(odd.values())}
        tests = {name: scope.lifted(sql, test, "''")[0] for name, test in odd.items()}
        plan.query.gather(map(sql.count, tests.values()))
        for name, where in tests.items():
            if count := plan.query.count(where):
                inner = scope.member(name, "") if name and "\0" not in name else scope
                message = f"{plan.label(inner.label)} {_WHAT} in {plan.share(count)}"
                yield Failure(message, _ADVICE, count, "error", where, "''", inner.path)

    if sql.keeps_json:
        plan.checks.append(
            Check(f"{scope.prefix}undeclared.type", "data-type", "schema", scope.path, line, judge, by_row=True)
        )
