"""The values of Django's `choices`, and of an enum class."""

from downwind.model.place import Place
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import Const, Items, Outside, Value, text_of


def members_of(ev: Evaluator, cls: Class) -> list[tuple[str, Value]]:
    """Each name of an enum with its value, which a label may follow."""
    found = [(name, cls.member(ev, name)) for name, _ in cls.declarations() if not name.startswith("_")]
    return [(name, one.items[0] if isinstance(one, Items) and one.items else one) for name, one in found if one]


def choices_of(ev: Evaluator, stated: Value | None, at: Place) -> tuple[tuple[str, Place], ...]:
    """Empty unless every one is known, since a list that lacks one would refuse good data."""
    found = _listed(ev, stated)
    words = [text_of(one) if not isinstance(one, Const) else _plain(one) for one in found or ()]
    return () if None in words else tuple((word, at) for word in dict.fromkeys(words) if word is not None)


def _plain(one: Const) -> str | None:
    return str(one.value) if type(one.value) is int else None


def _listed(ev: Evaluator, stated: Value | None) -> list[Value] | None:
    if isinstance(stated, Class):
        is_plain = len(stated.classes(ev)) == 1 and not stated.damaged
        return [value for _, value in members_of(ev, stated)] if is_plain else None
    if not isinstance(stated, Items) or not stated.exact:
        return None
    found: list[Value] = []
    for pair in stated.items:
        if not isinstance(pair, Items) or len(pair.items) != 2 or isinstance(pair.items[0], Outside):
            return None
        value, label = pair.items
        # A named group has a list of pairs where a label would be.
        if (some := _listed(ev, label) if isinstance(label, Items) else [value]) is None:
            return None
        found += some
    return found
