"""The small form that every language is lowered to. It holds lines but no path, so it is cached by content."""

from msgspec import Struct

#: The names of arguments and parameters that stand for many: by position, and by name.
SPREAD, SPREAD_NAMED = "*", "**"
#: The name of an argument by position that the callee may assign.
ADDRESS = "&"
#: In what a file defines, it stands between a function's name and another that it is exported by.
ALSO = "="


class Node(Struct, frozen=True, array_like=True, gc=False, tag=True, tag_field="node"):
    pass


class Const(Node, frozen=True):
    value: bool | int | float | None


class Text(Node, frozen=True):
    """`flat` says that its line breaks are escapes, and not those of the file."""

    text: str
    line: int
    flat: bool = False


class Template(Node, frozen=True):
    parts: "tuple[Expr, ...]"


class Name(Node, frozen=True):
    name: str


class Attr(Node, frozen=True):
    of: "Expr"
    name: str
    line: int


class Index(Node, frozen=True):
    of: "Expr"
    key: "Expr"
    line: int


class Arg(Node, frozen=True):
    """`name` is empty for an argument by position."""

    name: str
    value: "Expr"
    line: int


class Call(Node, frozen=True):
    callee: "Expr"
    args: tuple[Arg, ...]
    line: int


class Items(Node, frozen=True):
    """A list, tuple or set."""

    items: "tuple[Expr, ...]"


class Entry(Node, frozen=True):
    """With no key, the entries of `value` are poured in."""

    key: "Expr | None"
    value: "Expr"
    line: int


class Object(Node, frozen=True):
    entries: tuple[Entry, ...]
    line: int


class Op(Node, frozen=True):
    """An operator. The evaluator knows `and`, `or`, `not`, `==`, `in`, `+`, `|`, `yield` and SPREAD."""

    op: str
    args: "tuple[Expr, ...]" = ()


class Choose(Node, frozen=True):
    test: "Expr"
    then: "Expr"
    otherwise: "Expr"


class Collect(Node, frozen=True):
    """The list of all that `body` yields, or the object of the pairs that it yields."""

    body: "Block"
    pairs: bool
    line: int


class Import(Node, frozen=True):
    """A module as the language spells it, or one `name` from it."""

    module: str
    name: str = ""


class Param(Node, frozen=True):
    """`kind` is SPREAD, SPREAD_NAMED or empty."""

    name: str
    line: int
    kind: str = ""
    type: "Expr | None" = None
    default: "Expr | None" = None
    decorators: "tuple[Expr, ...]" = ()


class Function(Node, frozen=True):
    name: str
    params: tuple[Param, ...]
    body: "Block"
    line: int
    last_line: int
    returns: "Expr | None" = None
    decorators: "tuple[Expr, ...]" = ()
    #: What its first parameter is when it is a member of a class: "instance", "class", or "" for nothing special.
    receives: str = "instance"
    #: Reading it calls it.
    getter: bool = False
    #: The last names of all that it calls, and the attributes that it sets on its first parameter.
    calls: tuple[str, ...] = ()
    sets: tuple[str, ...] = ()
    #: The variables of its module that it assigns.
    shares: tuple[str, ...] = ()
    #: It is a value that binds no name, and something that we do not see may call it.
    escapes: bool = False
    #: What it yields is its result, and not an element of that.
    yields_once: bool = False
    #: It returns several values, which have no one type.
    gives_several: bool = False
    #: The types that it names, each perhaps after its package and a dot.
    types: tuple[str, ...] = ()


class Class(Node, frozen=True):
    name: str
    bases: tuple[Arg, ...]
    body: "Block"
    line: int
    decorators: "tuple[Expr, ...]" = ()
    #: The language's word for it, where that is not "class": "interface", "enum", "record".
    kind: str = ""
    generics: tuple[str, ...] = ()


class TypeName(Node, frozen=True):
    """A type as a value, which is only worked out when something is said to have it."""

    of: "Expr"


class Assign(Node, frozen=True):
    """As an expression it has the value. With no value it only declares a type."""

    target: "Expr"
    value: "Expr | None"
    line: int
    type: "Expr | None" = None
    decorators: "tuple[Expr, ...]" = ()
    #: In a class, it belongs to the class and not to each instance.
    static: bool = False


UNKNOWN = Op("?")
Expr = (
    Const | Text | Template | Name | Attr | Index | Call | Items | Object | Op | Choose | Collect | Import | Function
    | Class | Assign | TypeName
)  # fmt: skip


class If(Node, frozen=True):
    test: Expr
    then: "Block"
    otherwise: "Block" = ()


class Loop(Node, frozen=True):
    """Without a target, `over` is the condition to go on."""

    target: Expr | None
    over: Expr
    body: "Block"
    line: int


class Try(Node, frozen=True):
    body: "Block"
    handlers: "tuple[Block, ...]"


class Leave(Node, frozen=True):
    """`how` is "return", "raise" or "loop"."""

    how: str
    value: Expr | None = None


class Delete(Node, frozen=True):
    target: Expr


class Lost(Node, frozen=True):
    """A statement that could not be read."""

    line: int


Statement = Expr | If | Loop | Try | Leave | Delete | Lost
Block = tuple[Statement, ...]


class Module(Struct, frozen=True, array_like=True):
    body: Block
    #: The modules whose names it takes wholesale.
    stars: tuple[str, ...] = ()
    #: The last names of what its top level calls.
    calls: tuple[str, ...] = ()


class Outline(Struct, array_like=True):
    """What is known of a file without opening its form, which is stored apart as `body`."""

    body: bytes
    #: The last names of all that it calls or inherits from, between spaces.
    mentions: str
    lost: list[tuple[int, str]]
    #: The words by which other files find it where they import no path, between spaces.
    defines: str = ""


def last_name(node: Expr | None) -> str:
    """The word that an expression ends with, calls aside."""
    while isinstance(node, Call | Index):
        node = node.callee if isinstance(node, Call) else node.of
    return node.name if isinstance(node, Name | Attr) else ""


def spelt(node: Expr | None) -> str:
    """The names along an expression, between dots: `self.orders.first`. A question mark stands for anything else."""
    steps = []
    while True:
        if isinstance(node, Attr):
            steps.append(node.name)
        elif isinstance(node, Index) and isinstance(node.key, Text):
            steps.append(node.key.text)
        if isinstance(node, Attr | Index):
            node = node.of
        elif isinstance(node, Call | Assign):
            node = node.callee if isinstance(node, Call) else node.value
        elif isinstance(node, Op) and node.args:
            node = node.args[0]
        else:
            return ".".join([node.name if isinstance(node, Name) else "?", *reversed(steps)])


def is_promise(cls: Class, member: object) -> bool:
    """Whether an interface only asks for the member, so that a class does not get it from there."""
    return cls.kind == "interface" and not (isinstance(member, Function) and member.body)
