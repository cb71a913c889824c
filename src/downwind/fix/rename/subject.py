"""The field that is to be renamed, and whether its new name will do."""

import keyword
import re
from dataclasses import dataclass
from functools import cached_property

from downwind.contracts.model import Cover
from downwind.estate.workspace import Workspace
from downwind.fix.producers.contracts import promises
from downwind.fix.producers.ddl import LONGEST_NAME
from downwind.fix.producers.models import heir_of, mappings
from downwind.fix.spelling import RESERVED_IN_SQL, Renaming, like, sql_name
from downwind.gate.change import Change
from downwind.gate.rule import label
from downwind.gate.successors import is_sent, origins, succeeds, writes
from downwind.link.graph import Graph
from downwind.link.questions import naming, walks
from downwind.model.assets import Asset, Field, Ref
from downwind.model.errors import DownwindError
from downwind.model.place import Place
from downwind.model.walk import walk
from downwind.names.search import Search
from downwind.sources.code import form
from downwind.sources.code.languages import front_end_for
from downwind.sources.code.words import bare

#: No member can have one of these names in Java or in one of its kin.
_KEYWORDS = frozenset(
    "abstract assert boolean break byte catch char class const continue double enum extends final finally float fun "
    "goto if implements import instanceof int interface long native new object package private protected public return "
    "short static super switch synchronized this throw throws transient try val var void volatile while".split()
)


@dataclass(frozen=True)
class Subject:
    workspace: Workspace
    #: The working tree against itself, which gives the gate's tools for it.
    change: Change
    ref: Ref
    new: str

    @property
    def graph(self) -> Graph:
        return self.change.after

    @cached_property
    def asset(self) -> Asset:
        asset = self.graph.asset(self.ref.asset)
        assert asset
        return asset

    @property
    def field(self) -> Field | None:
        return self.graph.field(self.ref)

    @cached_property
    def heir(self) -> Ref:
        """As the graph has it or will, which may be in lower case."""
        folded = self.ref.parent.child(self.new.lower())
        return folded if not self.is_key and self.graph.field(folded) else self.ref.parent.child(self.new)

    @property
    def is_key(self) -> bool:
        return self.asset.kind == "topic" or "." in self.ref.field

    @property
    def is_computed(self) -> bool:
        """A query makes it."""
        return not self.is_key and bool(self.field and self.field.logic)

    @property
    def at(self) -> Place:
        sent = [one.at for one in writes(self.graph, self.ref)] if self.is_key else []
        return min(sent) if sent else self.field.at if self.field else self.asset.at

    @property
    def renaming(self) -> Renaming:
        is_folded = self.ref.leaf.islower() and not self.new.islower() and not self.is_key
        return Renaming(self.ref, self.new, quoted=sql_name(self.new) * is_folded)

    @cached_property
    def promises(self) -> list[tuple[Cover, str]]:
        return promises(self.workspace, self.graph, self.ref)

    @property
    def has_heir(self) -> bool:
        return exists(self.graph, self.heir)

    @property
    def is_under_way(self) -> bool:
        return self.has_heir and succeeds(self.graph, self.ref, self.heir)


def exists(graph: Graph, ref: Ref) -> bool:
    """Whether code or DDL has it. That a contract or a reader names it makes nothing."""
    field = graph.field(ref)
    return bool(writes(graph, ref)) or bool(field and field.origin == "code" and not is_sent(graph, ref))


def subject_of(workspace: Workspace, change: Change, name: str, new: str) -> Subject:
    graph = change.after
    ref = naming.find(graph, name)
    if not ref.field:
        raise DownwindError(
            f"{label(ref)} is a whole asset. Name a field, or rename it yourself and run `downwind fix`."
        )
    ref = next((one for one in reversed(origins(graph, ref)) if exists(graph, one)), ref)
    # The name was given as the code spells it, and so is the new one.
    given = name.rpartition(".")[2]
    if bare(given) + "id" == bare(ref.leaf):
        new = like(ref.leaf, new + "_id")
    elif given != ref.leaf and bare(given) == bare(ref.leaf) and "_" in ref.leaf:
        new = like(ref.leaf, new)
    return Subject(workspace, change, ref, new)


def refuse_invalid(new: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", new):
        raise DownwindError(
            f"`{new}` is not a name in SQL or in code. Give the new name alone, in letters, digits and `_`."
        )
    if len(new) > LONGEST_NAME:
        raise DownwindError(
            f"`{new}` is longer than the {LONGEST_NAME} characters that PostgreSQL keeps. Choose a shorter name."
        )


def refuse_unusable(subject: Subject) -> None:
    """Before any edit."""
    graph, ref, new = subject.graph, subject.ref, subject.new
    if new.lower() in RESERVED_IN_SQL and not subject.is_key:
        raise DownwindError(f"`{new}` is a reserved word of SQL. Choose another name.")
    for cover, _ in subject.promises:
        if {new.lower(), subject.heir.field.lower()} & set(map(str.lower, cover.contract.reserved)):
            raise DownwindError(
                f"`{new}` is reserved in {cover.contract.path}, for its old meaning. Choose another name."
            )
    for place in walks.carried(graph, ref):
        holder = graph.field(place.parent) or graph.asset(place.asset)
        taken = [
            place.parent.child(one.name) for one in (holder.fields if holder else ()) if one.name.lower() == new.lower()
        ]
        if not subject.is_under_way and any(exists(graph, one) for one in (*taken, place.parent.child(new))):
            raise DownwindError(f"{label(place.parent)} has a field `{new}` already. Choose another name.")
    for one in mappings(graph, ref):
        heir = heir_of(one.attribute, ref.leaf, new)
        is_python = one.at.path.endswith(".py")
        is_jvm = one.at.path.endswith((".java", ".kt", ".cs"))
        if (is_python and (keyword.iskeyword(heir) or "__" in heir)) or (is_jvm and heir in _KEYWORDS):
            raise DownwindError(f"`{heir}` cannot be an attribute in {one.at.path}. Choose another name.")
        if heir != one.attribute and heir in _members(subject, one.at, one.classes):
            raise DownwindError(f"The model in {one.at.path} has a member `{heir}` already. Choose another name.")


def _members(subject: Subject, at: Place, classes: tuple[str, ...]) -> set[str]:
    side, front = next((one for one in subject.change.sides if one.repo == at.repo), None), front_end_for(at.path)
    nodes = walk(Search(side, ()).form_of(at.path, front).body) if side and front else ()
    own = (cls for cls in nodes if isinstance(cls, form.Class) and f"{at.path}:{cls.name}" in classes)
    members = (one for cls in own for one in cls.body if isinstance(one, form.Function | form.Assign))
    return {one.name if isinstance(one, form.Function) else form.last_name(one.target) for one in members}
