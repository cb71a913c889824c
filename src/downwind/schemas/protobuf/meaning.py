"""Changes to a message that decode without fault, and say something else."""

from collections.abc import Iterator

from downwind.schemas.protobuf.compare import Pair, path_of, shared
from downwind.schemas.protobuf.model import Enum, Field, Message, Types, short
from downwind.schemas.result import Problem


def changes(pair: Pair, old: Types, new: Types, transitive: bool) -> Iterator[Problem]:
    """The first of the pair is the older. A transitive mode promises that a number means one thing for all time."""
    numbers = {one.name: one.number for one in pair.first.fields.values()}
    names = {one.name for one in pair.second.fields.values()}
    for now in pair.second.fields.values():
        path, was = path_of(pair, now), pair.first.fields.get(now.number)
        if numbers.get(now.name, now.number) != now.number:
            outcome = f"is taken for `{was.name}`" if was else "is lost between the two versions"
            yield Problem("meaning", path, f"it moves from number {numbers[now.name]} to {now.number}, so it {outcome}")
        elif was is None and any(now.number in taken for taken in pair.first.reserved_numbers):
            reason = f"number {now.number} was reserved, and data from before that is read as this field"
            yield Problem("meaning", path, reason, blocks=transitive)
        elif was is None and now.name in pair.first.reserved_names:
            reason = "its name was reserved, and is in use again"
            yield Problem("meaning", path, reason, blocks=transitive, was=(now.name, now.json_name))
        elif was and was.json_name != now.json_name and not (pair.first.is_map_entry or pair.second.is_map_entry):
            # Only the author can tell a new name from a new field, but reserving the old name says which.
            replaced = was.name in pair.second.reserved_names
            if was.name == now.name:
                reason = f"its name in JSON changes from `{was.json_name}` to `{now.json_name}`"
                yield Problem("meaning", path, reason, blocks=False)
            elif was.name not in names:
                reason = f"number {now.number} was `{was.name}`, whose values are now read as `{now.name}`"
                spelt = was.name, was.json_name
                way_out = (
                    f'If it is only renamed, add `[json_name = "{was.json_name}"]`. '
                    f"If it is a new field, give it a new number, and reserve {now.number}."
                )
                yield Problem("meaning", path, reason, blocks=transitive or replaced, way_out=way_out, was=spelt)
    for was, now in shared(pair):
        before, after = old.of(pair.first, was), new.of(pair.second, now)
        for reason in _values(was, now, before, after):
            yield Problem("meaning", path_of(pair, now), reason)


def _values(was: Field, now: Field, before: Message | Enum | str, after: Message | Enum | str) -> Iterator[str]:
    if isinstance(before, Enum) and isinstance(after, Enum):
        for name, number in after.values.items():
            if before.values.get(name, number) != number:
                yield f"the value `{name}` moves from number {before.values[name]} to {number}"
    if isinstance(before, Message) and isinstance(after, Message):
        known = all(
            one.name.startswith("google.") and not one.name.endswith(("Value", "Empty")) for one in (before, after)
        )
        if known and before.name != after.name:
            yield f"a {short(before.name)} is read as a {short(after.name)}"
    elif "repeated" not in (was.label, now.label) and _default(was, before) != _default(now, after):
        shown = [_stated(field, of) or "zero or empty" for field, of in ((was, before), (now, after))]
        yield f"when it is not set, it was read as {shown[0]} and is now read as {shown[1]}"


def _stated(field: Field, of: Message | Enum | str) -> str:
    text = field.options.get("default") or (next(iter(of.values)) if isinstance(of, Enum) else "")
    return f"`{text}`" if text else ""


def _default(field: Field, of: Message | Enum | str) -> object:
    text = _stated(field, of).strip("`")
    if isinstance(of, Enum):
        return of.values.get(text)
    if not text or of in ("string", "bytes"):
        return text or 0
    try:
        return {"true": 1, "false": 0, "nan": "nan"}[text] if text in ("true", "false", "nan") else _number(text)
    except ValueError:
        return text


def _number(text: str) -> float:
    return int(text, 16) if "x" in text.lower() else int(text) if text.lstrip("-").isdigit() else float(text)
