"""JPA's Criteria API and Spring's specifications, which name attributes in strings."""

from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Entity
from downwind.sources.code.evaluation.values import NOTHING, Alias, Args, Outside, Unknown, Value, texts_of
from downwind.sources.code.java.hooks import methods, types_named
from downwind.sources.code.libraries.hooks import imports
from downwind.sources.code.typed.hints import Hint, language, read_hint
from downwind.sources.code.words import camel


class Path(Value):
    def __init__(self, entity: Entity) -> None:
        self.entity = entity

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        words = texts_of(args.first) or self._in_metamodel(args.first)
        for word in words if name in ("get", "fetch") or name.startswith("join") else ():
            found, link = self.entity.read(ev, word, args.at, "filter"), self.entity.links.get(word)
            if link or len(words) == 1:
                return Path(target) if link and (target := link.target(ev)) else found
        return NOTHING

    def _in_metamodel(self, value: Value) -> list[str]:
        """`Order_.userId` and `Order_.USER_ID` are generated from the entity."""
        if isinstance(value, Outside) and value.base and value.base.label.endswith("_"):
            return [camel(value.label.lower()) if value.label.isupper() else value.label]
        return []


def _path(ev: Evaluator, cls: Class | None) -> Path | None:
    entity = language(ev).entity(ev, cls) if cls and imports(ev, "jpa") else None
    return Path(entity) if entity else None


@types_named("Root Join From")
def _declared(ev: Evaluator, hint: Hint, like: Value) -> Value | None:
    return _path(ev, hint.args[-1].cls) if hint.args else None


@methods("from")
def _from(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    kind = args.first
    return _path(ev, read_hint(ev, kind.node, kind.scope).cls) if isinstance(kind, Alias) else None


@methods("get join fetch")
def _root(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """A lambda's root is of the one entity that the method around it specifies."""
    if type(receiver) is not Unknown or receiver.label != "root" or not imports(ev, "jpa"):
        return None
    scope = ev.program.module(args.at.path).scope
    bodies = (one for node in scope.body if isinstance(node, form.Class) for one in node.body)
    around = (one for one in bodies if isinstance(one, form.Function) and one.line <= args.at.line <= one.last_line)
    for method in around:
        stated = [one.cls for one in read_hint(ev, method.returns, scope).args]
        named = [found for word in method.types if isinstance(found := scope.find(ev, word), Class)]
        paths = [path for cls in stated if (path := _path(ev, cls))] or [
            path for cls in named if (path := _path(ev, cls))
        ]
        if len(paths) == 1:
            return paths[0].method(ev, name, args)
    return None
