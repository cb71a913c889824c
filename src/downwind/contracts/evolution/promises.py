"""What a schema object promises besides its structure: meaning, quality and classification."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import date

from msgspec.structs import replace

from downwind.contracts import deprecation
from downwind.contracts.evolution import quality
from downwind.contracts.model import Cover, Property, Quality, SchemaObject, version_key, words
from downwind.model.findings import WAIVE, Finding, Level

# Our four, with other common labels where they are usually meant to stand.
CLASSES = {
    "": 0, "public": 0, "internal": 1, "pseudonymous-id": 2, "confidential": 3, "restricted": 4, "sensitive": 4,
    "pii": 5, "phi": 5, "pci": 5, "secret": 5,
}  # fmt: skip
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_NEW_NAME = "Add it under a new name, and deprecate this one."
RESTORE = f"Put it back. If the readers agree to less, run {WAIVE}."


def compare_promises(old: Cover, new: Cover, today: date) -> Iterator[Finding]:
    yield from _grain(old, new, today)
    yield from _wording(old, new, "", old.object, new.object)
    yield from _quality(old, new, "", old.object, new.object)
    for path, then in old.object.fields.items():
        now = new.object.fields.get(path)
        if now is None:
            continue
        yield from _classification(old, new, path)
        if then.unique and not quality.is_kept(_UNIQUE, now) and _key(new.object) != [path]:
            message = f"{new.label(path)} is no longer promised to be unique"
            yield new.finding("promise-weakened", "error", path, message, RESTORE, "unique")
        for was, one in _with_elements(then, now):
            yield from list(_measure(new, path, was, one)) or _wording(old, new, path, was, one)
            yield from _quality(old, new, path, was, one)


def _with_elements(then: Property | None, now: Property | None) -> Iterator[tuple[Property, Property]]:
    while then and now:
        yield then, now
        then, now = then.items or then.map_value, now.items or now.map_value


def _classification(old: Cover, new: Cover, path: str) -> Iterator[Finding]:
    """A label that a property only had from the object around it is told with that object."""
    then, now = _label(old.object.fields[path]), classification(new.object, path)
    if _is_lower(then, now):
        message = f"{new.label(path)} was classified `{then}`, and is now " + (f"`{now}`" if now else "unclassified")
        yield new.finding("promise-weakened", "error", path, message, RESTORE, "classification", "tags")


def classification(one: SchemaObject, path: str) -> str:
    """A property's own, or else that of the nearest object around it."""
    while path and not (path in one.fields and _label(one.fields[path])):
        path = path.rpartition(".")[0]
    return _label(one.fields[path]) if path else ""


def _label(one: Property) -> str:
    """Other tools mark personal data with a tag or a custom property."""
    if one.custom.get("pii") is True or "pii" in map(str.lower, words(one.extra.get("tags"))):
        return "pii"
    element = one.items or one.map_value
    return one.classification or (_label(element) if element else "")


_UNIQUE = Quality("library", "duplicateValues", operator="mustBe", threshold=0)


def _is_lower(old: str, new: str) -> bool:
    """A label that we cannot place is lower than all but the lowest, and only the highest is as high."""
    old, new = (re.sub(r"[_ ]", "-", name.lower()) for name in (old, new))
    return old != new and CLASSES.get(new, 0) < CLASSES.get(old, max(CLASSES.values()))


def _words(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).split()).rstrip(".").lower()


def _key(one: SchemaObject) -> list[str]:
    return sorted(path for path, field in one.fields.items() if field.primary_key)


def _grain(old: Cover, new: Cover, today: date) -> Iterator[Finding]:
    advice = "Every count and join downstream depends on it. Publish the new grain as a new asset."
    if old.object.grain and _words(old.object.grain) != _words(new.object.grain):
        message = f'the grain of {new.label()} changed from "{old.object.grain}" to "{new.object.grain}"'
        yield new.finding("meaning-changed", "error", "", message, advice, "dataGranularityDescription")
        return
    then, now = _key(old.object), _key(new.object)
    # A key that is renamed through a deprecation is the same key.
    renamed = sorted(path if path in now else old.object.heir(path) or path for path in then)
    gone = all(deprecation.is_finished(old, path, today) for path in then if path not in now)
    if then and now != then and not (gone and set(now) <= set(renamed)):
        keys = [f"({', '.join(key)})" if key else "none" for key in (then, now)]
        message = f"the primary key of {new.label()}, and so its grain, changed from {keys[0]} to {keys[1]}"
        line = new.at(min(set(then) ^ set(now)), "primaryKey")
        yield replace(new.finding("meaning-changed", "error", "", message, advice), at=line)


def _measure(new: Cover, path: str, then: Property, now: Property) -> Iterator[Finding]:
    before, after = _measures(then), _measures(now)
    if then.type.family != now.type.family:  # the rest goes with the type, which is judged as structure
        before = {name: before[name] for name in ("unit", "currency")}
    for name, (value, key) in before.items():
        stated = after.get(name, ("", key))[0]
        if value and stated.lower() != value.lower():
            message = f"the {name} of {new.label(path)} changed from `{value}` to " + (
                f"`{stated}`" if stated else "none"
            )
            yield new.finding("meaning-changed", "error", path, message, _NEW_NAME, key, "logicalTypeOptions")
            return


def _measures(one: Property) -> dict[str, tuple[str, str]]:
    """What says how its values are to be read, each with the key that states it."""
    found = {key: (str(one.custom.get(key) or ""), key) for key in ("unit", "currency")}
    key = next((key for key in ("timezone", "timeZone") if key in one.custom), "defaultTimezone")
    zone = str(one.custom.get(key) or one.options.get(key) or ("UTC" if one.type.family == "moment" else ""))
    found["time zone"] = ("UTC" if zone.upper() in ("ETC/UTC", "Z", "GMT", "ETC/GMT") else zone), key
    if one.type.kind == "timestamptz" or one.options.get("timezone") is True:
        found["offset"] = ("absent" if one.options.get("timezone") is False else "given"), "physicalType"
    elif one.type.kind == "timestamp":
        # A timestamp that says nothing of its offset may start to.
        found["offset"] = ("absent" if one.physical_type or "timezone" in one.options else ""), "physicalType"
    if "offset" in found and "timezone" in one.options:
        found["offset"] = found["offset"][0], "timezone"
    if one.logical_type in ("date", "time", "timestamp"):
        found["format"] = str(one.options.get("format") or ""), "format"
    found["Protobuf number"] = str(one.custom.get("protobufNumber") or ""), "protobufNumber"
    found["embedding model"] = str(one.options.get("embeddingModel") or ""), "embeddingModel"
    return found


def _wording(
    old: Cover, new: Cover, path: str, then: Property | SchemaObject, now: Property | SchemaObject
) -> Iterator[Finding]:
    was, says = _words(then.description), _words(now.description)
    if not was or was == says or (now.deprecated and was in says and "deprecat" in says.replace(was, "")):
        return
    before, after = version_key(old.contract.version), version_key(new.contract.version)
    texts = f'"{" ".join(then.description.split())}" is now "{" ".join(now.description.split())}"'
    patch, major = f"{before[0]}.{before[1]}.{before[2] + 1}", f"{before[0] + 1}.0.0"
    level: Level = "error"
    if after > before and after[:2] == before[:2]:
        level, message = (
            "note",
            f"{new.label(path)} is reworded, and {new.contract.version} says that it means the same",
        )
        advice = "Reviewer: check that it does."
    elif after[0] > before[0]:
        message = f"{new.label(path)} has a new meaning under its old name"
        advice = f"{_NEW_NAME} If the readers agree to it, run {WAIVE}."
    else:
        message = f"the description of {new.label(path)} changed, and the version does not say whether its meaning did"
        advice = (
            f"If only the wording is new, set `version: {patch}`. "
            f"A new meaning needs a new name, or `version: {major}` and a waiver."
        )
    finding = new.finding("meaning-changed", level, path, f"{message}: {texts}", advice, "description")
    yield replace(finding, waivable=after[0] > before[0])


def _quality(
    old: Cover, new: Cover, path: str, then: Property | SchemaObject, now: Property | SchemaObject
) -> Iterator[Finding]:
    fresh = tuple(rule for rule in now.quality if not quality.is_kept(rule, then)) + now.quality
    for rule in then.quality:
        if quality.is_kept(rule, now) or (not path and _is_about_the_gone(rule, old, new)):
            continue
        edited = quality.successor(rule, fresh)
        how = quality.difference(rule, edited) if edited else "is removed"
        # Nothing runs a rule that is only text, so a reviewer must judge its new words.
        level: Level = "warning" if edited and rule.type == "text" else "error"
        message = f"the quality rule {quality.describe(rule)} of {new.label(path)} {how}"
        finding = new.finding("promise-weakened", level, path, message, RESTORE)
        finding = replace(finding, cause="valid values") if rule.metric == "invalidValues" else finding
        yield replace(finding, at=new.contract.at(edited, edited.operator)) if edited else finding


def _is_about_the_gone(rule: Quality, old: Cover, new: Cover) -> bool:
    """A rule of the object goes with a deprecated field that it names."""
    named = set(re.findall(r"\w+", f"{rule.query} {rule.arguments}"))
    return any(path in named and path not in new.object.fields for path in deprecation.announced(old.object))
