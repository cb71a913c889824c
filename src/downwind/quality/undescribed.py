"""What no JSON may hold, even where the contract describes nothing: NaN, infinity, NUL and integers past 64 bits.

`Contract.validate` refuses the same. Engines other than DuckDB have parsed their JSON, and no longer show how it was
written.
"""

from collections.abc import Callable, Iterable

from downwind.contracts.values import WIRE_INTEGERS
from downwind.quality.check import Check, Failure, Plan, Scope

_WHAT = "holds NaN, infinity, NUL or an integer past 64 bits"
_ADVICE = "Many readers of JSON refuse or change such a value. Mend the producer."


def _above(limit: int) -> str:
    digits = str(limit)
    same_length = (
        f"{digits[:at]}[{int(digit) + 1}-9][0-9]{{{len(digits) - at - 1}}}"
        for at, digit in enumerate(digits)
        if digit != "9"
    )
    return f"(?:[0-9]{{{len(digits) + 1},}}|{'|'.join(same_length)})"


_INSIDE = r'"(?:[^"\\]|\\.)*'
_NUMBER = f"-?(?i:nan|inf(?:inity)?)|{_above(WIRE_INTEGERS[1])}|-{_above(-WIRE_INTEGERS[0])}"
# Whole strings are stepped over, so that the text "NaN" is no number.
_BEFORE = rf'(?:[^"]|{_INSIDE}")*'
_ODD = rf"^(?:{_BEFORE}{_INSIDE}\\u0000|(?:{_BEFORE}[\s:,\[])?(?:{_NUMBER})(?:[\s,\]}}]|$))"


def plan_whole(plan: Plan, scope: Scope, raw: str, line: int) -> None:
    """Of a JSON value that has no type, items or keys in the contract."""
    if plan.sql.flavour == "re2":
        breaks = plan.sql.search(plan.sql.json_text(raw), _ODD)
        plan.add_rows(scope, "contents.type", "data-type", line, breaks, "''", _WHAT, _ADVICE)


def plan_strays(plan: Plan, scope: Scope, holder: str, names: Callable[[], list[str]], line: int) -> None:
    """Of the undeclared keys of a JSON object. It costs nothing unless there are some."""
    sql = plan.sql

    def judge() -> Iterable[Failure]:
        raws = {name: sql.json_members(holder, [name], None)[0] for name in names()}
        tests = {name: scope.lifted(sql, sql.search(sql.json_text(raw), _ODD), "''")[0] for name, raw in raws.items()}
        plan.query.gather(map(sql.count, tests.values()))
        for name, where in tests.items():
            if count := plan.query.count(where):
                inner = scope.member(name, "")
                message = f"{plan.label(inner.label)} {_WHAT} in {plan.share(count)}"
                yield Failure(message, _ADVICE, count, "error", where, "''", inner.path)

    if sql.flavour == "re2":
        plan.checks.append(
            Check(f"{scope.prefix}undeclared.type", "data-type", "schema", scope.path, line, judge, by_row=True)
        )
