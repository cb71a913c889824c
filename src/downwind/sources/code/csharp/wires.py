"""The names that System.Text.Json, Json.NET and Dapper give a class's properties."""

from collections.abc import Callable

from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.values import Args
from downwind.sources.code.typed.records import Wire, marks, members
from downwind.sources.code.words import lower_first, snake


def camel_case(name: str) -> str:
    """All the capitals that it begins with are lowered, but for one that begins a word: `URLValue` is `urlValue`."""
    end = next((at for at, letter in enumerate(name) if not letter.isupper()), len(name))
    end -= 1 < end < len(name) and name[end].isalpha()
    return name[:end].lower() + name[end:]


#: A codec is "json", then the name of a policy, then `ANY_CASE` where keys are matched in any case.
POLICIES: dict[str, Callable[[str], str]] = {
    "SnakeCaseUpper": lambda name: snake(name).upper(), "SnakeCase": snake, "CamelCase": camel_case,
    "KebabCase": lambda name: snake(name).replace("_", "-"),
}  # fmt: skip
ANY_CASE = "AnyCase"


def spelling(codec: str) -> Callable[[str], str]:
    return next((spell for name, spell in POLICIES.items() if name in codec), str)


def wires(ev: Evaluator, cls: Class, codec: str) -> dict[str, Wire]:
    found = {}
    declared = {name: (one.node.decorators, one.owner.scope, one.at) for name, one in members(ev, cls).items()}
    for owner in cls.classes(ev):
        getters = (one for one in owner.node.body if isinstance(one, form.Function) and one.getter and one.receives)
        declared |= {one.name: (one.decorators, owner.scope, ev.at(owner.scope, one.line)) for one in getters}
    for name, (decorators, scope, at) in declared.items():
        words = set(map(form.last_name, decorators))
        stated = marks(ev, decorators, scope, "JsonPropertyName", "JsonProperty", "DataMember") or Args(at)
        ignored = marks(ev, decorators, scope, "JsonIgnore")
        is_sparse = ignored is not None and "Condition" in ignored.named and ignored.first.label != "Always"
        if not {"public", "JsonInclude", "JsonProperty"} & words or (ignored and not is_sparse and codec != "db"):
            continue
        if codec == "db":
            key = snake(name) if ev.program.ask("defines", "", "<MatchNamesWith>") else name
            found[name] = Wire(key, at, (key,))
            continue
        key = stated.text(0, "PropertyName", "Name") or spelling(codec)(name)
        others = (lower_first(key), key[:1].upper() + key[1:], key.lower()) if ANY_CASE in codec else ()
        reads = () if isinstance(cls.member(ev, name), Function) else tuple(dict.fromkeys((key, *others)))
        required = bool({"required", "JsonRequired"} & words)
        inline, custom = "JsonExtensionData" in words, "JsonConverter" in words
        found[name] = Wire(key, at, reads, True, not is_sparse, required, inline=inline, custom=custom)
    return found
