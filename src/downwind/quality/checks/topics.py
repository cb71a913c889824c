"""A topic that carries several types of event has an object for each. A property with one value tells them apart."""

from collections.abc import Iterator, Sequence

from downwind.contracts.model import SchemaObject
from downwind.model.place import BlindSpot
from downwind.quality.checks.check import Plan
from downwind.quality.checks.query import ROWS


def _others(plan: Plan) -> list[SchemaObject]:
    own, contract = plan.object, plan.contract
    return [
        one for one in contract.schema if one is not own and one.asset_name == own.asset_name and contract.is_topic(own)
    ]


def event_type(plan: Plan) -> dict[str, str]:
    """The values that its messages have and the topic's others do not."""
    others = _others(plan)
    named = {one.column: str(one.values[0]) for one in plan.object.properties if len(one.values) == 1 and others}
    return {
        name: value
        for name, value in named.items()
        if all(name in one.fields and value not in map(str, one.fields[name].values or [value]) for one in others)
    }


def unseparated(plan: Plan) -> str:
    if not _others(plan) or event_type(plan):
        return ""
    return (
        f"`{plan.object.name}` is not tested, since nothing tells its messages from the others of "
        f"`{plan.object.asset_name}`. Give each object a property whose `enum` has one value"
    )


def leftovers(plans: Sequence[Plan]) -> Iterator[BlindSpot]:
    """Messages of a type that no object describes."""
    for topic in dict.fromkeys(plan.object.asset_name for plan in plans if event_type(plan)):
        sharing = [plan for plan in plans if plan.object.asset_name == topic]
        first, sql = sharing[0], sharing[0].sql
        kinds = [event_type(plan) for plan in sharing]
        if not all(kinds) or any(name not in first.values for kind in kinds for name in kind):
            continue
        known = " or ".join(
            " and ".join(first.reader.among(first.values[name], [value]) for name, value in kind.items())
            for kind in kinds
        )
        columns = [sql.count(f"not coalesce({known}, false)"), ROWS]
        ((count, rows),) = first.query.fetch(first.query.select(columns, filtered=False))
        if count:
            reason = (
                f"{count:,} of {rows:,} messages of `{topic}` are of no type that the contract has, or are malformed"
            )
            yield BlindSpot(first.contract.at(first.object), reason)
