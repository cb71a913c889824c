"""Cuts a script into the pieces that can be linked apart, and lists the names that each one defines."""

from collections.abc import Iterator

from msgspec import Struct

from downwind.model import facts
from downwind.model import query as q

Parts = tuple[str, ...]


class Piece(Struct, array_like=True):
    """Statements that belong together, by their positions in the file."""

    statements: list[int] = []
    tables: list[Parts] = []
    #: Views, and tables made from a query.
    derived: list[Parts] = []
    alters: list[Parts] = []
    drops: list[Parts] = []
    writes: list[Parts] = []
    #: It has a bare query over some table.
    queries: bool = False
    #: It only holds what bears on the tables of other files too: types, and indexes that are named without a table.
    shared: bool = False
    #: It defines, renames or drops a routine.
    routines: bool = False

    @property
    def creates(self) -> list[Parts]:
        return self.tables + self.derived


def outline(statements: tuple[facts.Statement, ...]) -> list[Piece]:
    """One piece for each asset, so that two files may read each other's. Order within the file can tie them."""
    groups: dict[object, list[int]] = {}
    for index, statement in enumerate(statements):
        if not _is_context(statement):
            groups.setdefault(_subject(statement), []).append(index)
    if _order_matters(statements):
        groups = {"": sorted(index for group in groups.values() for index in group)}
    context = [index for index, statement in enumerate(statements) if _is_context(statement)]
    shared = [index for index in context if _is_shared(statements[index])]
    pieces = [_piece(statements, sorted(group + context)) for group in groups.values()]
    return pieces + [Piece(shared, shared=True)] * bool(shared)


def _is_shared(statement: facts.Statement) -> bool:
    return isinstance(statement, facts.EnumType) or (
        isinstance(statement, facts.Keyed) and statement.table.parts == ("*",)
    )


def _is_context(statement: facts.Statement) -> bool:
    is_declaration = isinstance(statement, facts.Routine) and not statement.table.parts and not statement.body
    return is_declaration or isinstance(statement, facts.SearchPath) or _is_shared(statement)


def _subject(statement: facts.Statement) -> object:
    if isinstance(statement, facts.Routine) or getattr(statement, "what", "relation") != "relation":
        return "routines"
    table = getattr(statement, "table", None)
    return table.parts[-1:] if table else "queries"


def _order_matters(statements: tuple[facts.Statement, ...]) -> bool:
    made = set()
    for statement in flatten(statements, routines=False):
        if isinstance(statement, facts.Create):
            if statement.temporary or statement.table.parts in made:
                return True
            made.add(statement.table.parts)
        elif (
            isinstance(statement, facts.Rename | facts.DropColumn)
            or getattr(statement, "new_name", None)
            or (isinstance(statement, facts.Drop) and statement.table.parts in made)
        ):
            return True
    return any(isinstance(one, facts.Routine) and not one.table.parts and one.body for one in statements)


def flatten(statements: tuple[facts.Statement, ...], *, routines: bool) -> Iterator[facts.Statement]:
    """With the statements of blocks, and what `routines` create and run."""
    for statement in statements:
        yield statement
        if isinstance(statement, facts.Routine) and not statement.table.parts:
            yield from flatten(statement.body, routines=routines)
        elif isinstance(statement, facts.Routine) and routines:
            yield from (inner for inner in statement.body if isinstance(inner, facts.Create | facts.Run))


def _piece(statements: tuple[facts.Statement, ...], positions: list[int]) -> Piece:
    piece = Piece(positions)
    schema: Parts = ()
    own = tuple(statements[index] for index in positions)
    temporary = set()

    def name(parts: Parts) -> Parts:
        return schema + parts if len(parts) == 1 else parts

    for statement in flatten(own, routines=True):
        is_routine = isinstance(statement, facts.Routine) and bool(statement.table.parts)
        piece.routines |= is_routine or getattr(statement, "what", "") == "routine"
        if isinstance(statement, facts.SearchPath):
            schema = statement.schemas[:1]
        elif isinstance(statement, facts.Run):
            if (target := q.changed_table(statement.query)) and target.parts not in temporary:
                piece.writes.append(name(target.parts))
            piece.queries |= target is None and statement in own and _has_source(statement.query)
        elif isinstance(statement, facts.Create):
            if statement.temporary:
                temporary.add(statement.table.parts)
            else:
                (piece.derived if statement.query or statement.kind == "job" else piece.tables).append(
                    name(statement.table.parts)
                )
        elif isinstance(statement, facts.Unread):
            if statement.table and statement.table.parts != ("*",):
                names = {"": piece.alters, "table": piece.tables}.get(statement.kind, piece.derived)
                names.append(name(statement.table.parts))
            piece.queries |= not statement.table and bool(statement.uses)
        elif isinstance(statement, facts.Drop):
            piece.drops += [name(statement.table.parts)] if statement.what == "relation" else []
        elif isinstance(statement, facts.EnumType | facts.Inherit) or _is_shared(statement):
            continue
        elif _subject(statement) != "routines" and statement.table.parts not in temporary:
            old = name(statement.table.parts)
            piece.alters.append(old)
            if isinstance(statement, facts.Rename):
                piece.tables.append(old[:-1] + statement.to if len(statement.to) == 1 else statement.to)
    for field in ("tables", "derived", "alters", "drops", "writes"):
        setattr(piece, field, list(dict.fromkeys(getattr(piece, field))))
    return piece


def _has_source(query: q.Query) -> bool:
    return not isinstance(query, q.Select) or bool(query.sources)
