"""Finds ORM models by name, and tells which names no code in the repository gives to a row."""

from collections.abc import Iterator

from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.python import declarations
from downwind.sources.code.python.hooks import HOOKS, ORMS
from downwind.sources.code.words import bare


def entity_of(ev: Evaluator, cls: Class) -> Entity | None:
    if not cls.node.bases and not cls.node.decorators:
        return None
    return next((found for act in HOOKS.on_entity if (found := act(ev, cls))), None)


def is_said(ev: Evaluator, name: str, *kinds: str) -> bool:
    """Whether any file gives one of these kinds of word."""
    return any(ev.program.ask("defines", "", kind + name) for kind in kinds)


def classes_near(ev: Evaluator, word: str, path: str, named: str = "") -> Iterator[Class]:
    """The classes of those files of `path`'s service that give a word, or only the ones that are `named` so."""
    if not is_said(ev, word, ""):
        return
    system = ev.program.ask("system", path)
    for module in ev.program.modules("defines", path.rpartition("/")[0], word):
        for node in module.body.body if ev.program.ask("system", module.path) == system else ():
            fits = isinstance(node, form.Class) and (not named or bare(node.name) in (named, named + "s"))
            if fits and isinstance(cls := module.scope.own(ev, node.name), Class):  # type: ignore[union-attr]
                yield cls


def entity_named(ev: Evaluator, name: str, path: str) -> Entity | None:
    """The one model of `path`'s service that has this name, however it is spelt."""
    classes = classes_near(ev, declarations.MODEL + bare(name), path, bare(name))
    found = [entity for cls in classes if (entity := entity_of(ev, cls))]
    return found[0] if len(found) == 1 else None


def is_no_term(ev: Evaluator, name: str) -> bool:
    """Whether a name that a model lacks can be nothing else in a query: no annotation, and no way back."""
    if is_said(ev, name, declarations.ANNOTATED, declarations.BACK):
        return False
    words = name.split("_") if is_said(ev, "", declarations.TEMPLATED) else []
    spans = ("".join(words[start:end]) for end in range(len(words) + 1) for start in range(end))
    return not any(is_said(ev, span.removesuffix("s"), declarations.MODEL) for span in spans)


def is_no_attribute(ev: Evaluator, name: str) -> bool:
    """Nor anything else on a row, which may be of another class than it seems."""
    others = (declarations.SET, declarations.MAPPED, declarations.DECLARED)
    return (
        is_no_term(ev, name)
        and not is_said(ev, name, *others)
        and not is_said(ev, name.removesuffix("_id"), *others[1:])
    )


def has_orm(ev: Evaluator) -> bool:
    return not ev.program.settings.libraries.isdisjoint(ORMS)
