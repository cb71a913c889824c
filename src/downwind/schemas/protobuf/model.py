"""The messages and enums of a .proto file."""

from dataclasses import dataclass, field

SCALARS = (
    "double", "float", "int32", "int64", "uint32", "uint64", "sint32", "sint64",
    "fixed32", "fixed64", "sfixed32", "sfixed64", "bool", "string", "bytes",
)  # fmt: skip


@dataclass(eq=False, slots=True)
class Enum:
    name: str
    line: int
    #: A reader of a closed enum drops a number that it does not list.
    closed: bool
    values: dict[str, int] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Field:
    name: str
    number: int
    #: A scalar, or the name of a message or enum as it is written.
    type_name: str
    line: int
    #: `required`, `repeated`, `optional`, or `implicit` when zero cannot be told from absent.
    label: str
    oneof: str = ""
    options: dict[str, str] = field(default_factory=dict)
    #: Encoded as a group, between two tags.
    delimited: bool = False
    comment: str = ""

    @property
    def json_name(self) -> str:
        return self.options.get("json_name") or json_name(self.name)


@dataclass(eq=False, slots=True)
class Message:
    name: str
    file: str
    line: int
    fields: dict[int, Field] = field(default_factory=dict)
    reserved_numbers: list[range] = field(default_factory=list)
    reserved_names: list[str] = field(default_factory=list)
    is_map_entry: bool = False
    comment: str = ""


@dataclass(eq=False, slots=True)
class File:
    package: str = ""
    imports: list[str] = field(default_factory=list)
    #: Every message and enum at any depth, by its full name.
    types: dict[str, Message | Enum] = field(default_factory=dict)


class Types:
    """The types of a file and of all that it imports."""

    def __init__(self, files: list[File]) -> None:
        self.by_name = {name: one for file in reversed(files) for name, one in file.types.items()}

    def of(self, message: Message, one: Field) -> Message | Enum | str:
        """A text is a scalar, or the name of a type that is not at hand. The innermost scope is searched first."""
        name, scope = one.type_name, message.name
        if name in SCALARS or name.startswith("."):
            return self.by_name.get(name[1:], name[1:]) if name.startswith(".") else name
        while scope and f"{scope}.{name}" not in self.by_name:
            scope = scope.rpartition(".")[0]
        return self.by_name.get(f"{scope}.{name}" if scope else name, name)


def short(name: str) -> str:
    return name.rpartition(".")[2]


def json_name(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word[:1].upper() + word[1:] for word in rest)
