"""MyBatis's mapper interfaces, whose SQL lies in a file of the same name."""

from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.java import mapper_properties, mappers
from downwind.sources.code.java.hooks import HOOKS, library
from downwind.sources.code.libraries.hooks import imports, into

library("mybatis", r"org\.(?:apache\.ibatis|mybatis(?!\.dynamic))")


@into(HOOKS.on_class)
def _mapper(ev: Evaluator, cls: Class) -> None:
    marks = set(map(form.last_name, cls.node.decorators))
    is_named = "Mapper" in marks or cls.label.lower().endswith(("mapper", "dao", "repository"))
    if cls.node.kind != "interface" or not is_named or not imports(ev, "mybatis"):
        return
    mapper = mappers.find(ev, cls.label, cls.scope.path.rpartition("/")[0])
    statements = mapper.inner("select", "insert", "update", "delete") if mapper else []
    for statement in statements:
        assert mapper
        mappers.run(ev, mapper, statement)
    if mapper:
        ev.effects.consults.append((mapper.at.path, 0))
        mapper_properties.look_at(ev, cls, mapper)
    is_mapper = mapper is not None or ("Mapper" in marks and not _is_mapstruct(ev, cls))
    known = {one.options.get("id") for one in statements}
    missing = [
        one for one in cls.node.body if isinstance(one, form.Function) and not one.body and one.name not in known
    ]
    if is_mapper and missing:
        reason = f"the SQL of `{missing[0].name}` is neither in an annotation nor in {cls.label}.xml"
        ev.blind(ev.at(cls.scope, missing[0].line), reason, "unread")


def _is_mapstruct(ev: Evaluator, cls: Class) -> bool:
    """It has an annotation of the same name."""
    return bool(ev.program.ask("text", cls.scope.path)) and "org.mapstruct" in ev.program.world.text(cls.scope.path)
