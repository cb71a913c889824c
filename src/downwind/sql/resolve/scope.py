"""What the names in one part of a query can mean."""

from collections.abc import Iterator

from msgspec import Struct, field

from downwind.model.query import Expr
from downwind.sql.resolve.values import Rows, Value


class Bound(Struct):
    """One item of a FROM clause. It answers to any ending of any of its `names`."""

    names: tuple[tuple[str, ...], ...]
    rows: Rows
    #: What its bare name means, where that is not the whole row.
    whole: Value | None = None
    aliased: bool = False
    #: Only a qualified name reaches it.
    hidden: bool = False
    #: Columns that a star leaves out.
    extras: Rows | None = None
    #: The name of `whole`, for an unnested array.
    element: str = ""
    #: It is open only in case its elements are structs, so any other open source is likelier to have a name.
    guess: bool = False

    def answers_to(self, qualifier: tuple[str, ...]) -> bool:
        for name in self.names:
            shared = min(len(name), len(qualifier))
            if name[-shared:] == qualifier[-shared:]:
                return True
        return False


class Scope(Struct):
    parent: "Scope | None" = None
    ctes: dict[str, Rows] = {}
    sources: list[Bound] = []
    #: The columns that USING merges, which hide those of both sides.
    merged: dict[str, Value] = {}
    #: What a bare star yields, in order.
    starred: list[tuple[str, Value]] = []
    #: Lambda parameters and other names that hide columns.
    locals: dict[str, Value] = {}
    #: Named expressions, which mean what they say wherever they are used.
    expressions: dict[str, Expr] = {}
    #: The select list so far.
    aliases: dict[str, Value] = {}
    #: The aliases of the select list, where the engine lets them be used before they are given.
    promised: frozenset[str] = frozenset()
    #: Names that open sources have been assumed to have.
    assumed: set[str] = field(default_factory=set)
    #: "select" (with WHERE and ON), "group" (with HAVING and QUALIFY) or "order".
    clause: str = "select"

    def child(self) -> "Scope":
        return Scope(self, self.ctes)

    def source(self, qualifier: tuple[str, ...]) -> Bound | None:
        # `a.orders` and `b.orders` may both be here, so an exact name comes first.
        found = [bound for bound in self.sources if bound.answers_to(qualifier)]
        return next((bound for bound in found if qualifier in bound.names), found[0] if found else None)


def outwards(scope: Scope | None) -> Iterator[Scope]:
    while scope is not None:
        yield scope
        scope = scope.parent
