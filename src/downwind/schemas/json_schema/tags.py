"""The required properties with listed values, by which the branches of a union are told apart."""

from collections.abc import Iterable

from downwind.schemas.json_schema.formula import FALSE, Formula, Values, kind, only_for


def listed(formula: Formula) -> Values | None:
    """Values among which is every one that fits."""
    parts = formula.args if formula.op == "and" else (formula,)
    return next((part.args[0] for part in parts if part.op == "enum"), None)


def tags(parts: Iterable[Formula]) -> dict[str, Values]:
    """Those of an object that fits all of `parts`."""
    parts = list(parts)
    negations = [
        part.args[-1] if part.op == "or" and part is only_for("object", part.args[-1]) else part
        for part in parts
        if part is not FALSE
    ]
    tests = [part.args[0] for part in negations if part.op == "not"]
    required = {test.args[0] for test in tests if test.op == "property"}
    found = (
        (part.args[0], listed(part.args[1])) for part in parts if part.op == "property" and part.args[0] in required
    )
    return {name: values for name, values in found if values}


def are_told_apart(branches: list[Formula]) -> bool:
    """Whether a tag shows at a glance that no value fits two of them."""
    parts = [branch.args if branch.op == "and" else (branch,) for branch in branches]
    if not all(kind("object") in each for each in parts):
        return False
    found = [tags(each) for each in parts]
    for name in found[0]:
        keys = [key for each in found if name in each for key in each[name].by_key]
        if all(name in each for each in found) and len(set(keys)) == len(keys):
            return True
    return False
