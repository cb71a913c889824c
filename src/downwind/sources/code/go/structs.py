"""What tags say of a struct's fields, and how a library fills the value that it is pointed to."""

import re

from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, State, state_of
from downwind.sources.code.evaluation.values import NOTHING, Args, Items, Value, options, text
from downwind.sources.code.libraries.strings import variable
from downwind.sources.code.typed import codecs
from downwind.sources.code.typed.generated import Built, Parsed
from downwind.sources.code.typed.hints import Hint
from downwind.sources.code.typed.properties import stated
from downwind.sources.code.typed.records import Member, Record

_NAMES_DATA = re.compile("topic|queue|stream|table", re.IGNORECASE)


def tag(member: Member, *keys: str) -> str:
    for one in member.node.decorators:
        if isinstance(one, form.Call) and form.last_name(one) in keys and isinstance(one.args[0].value, form.Text):
            return one.args[0].value.text
    return ""


def has_method(ev: Evaluator, cls: Class, name: str) -> bool:
    return isinstance(cls.member(ev, name), Function)


def setting(ev: Evaluator, record: Record, member: Member) -> Value | None:
    """A field that envconfig, env, cleanenv or viper fills."""
    names = [one.name for one in (*record.trail, member)]
    is_setting = member.node.decorators or any(
        re.search("conf|cfg|settings", one, re.I) for one in (*names, record.label)
    )
    if not (is_setting and _NAMES_DATA.search(" ".join((*names[-2:], record.label)))) or member.hint(ev).cls:
        return None
    name, _, flags = tag(member, "env", "envconfig").partition(",")
    default = tag(member, "envDefault", "default", "env-default") or flags.partition("default=")[2].partition(",")[0]
    key = _key(member)
    if name or default or key.isupper():
        return variable(ev, name or key, member.at, text(default, member.at) if default else None)
    keys = [_key(one) or one.name for one in (*record.trail, member)]
    endings = ("." + ".".join(keys[start:]) for start in range(len(keys)) if key or start < len(keys) - 1)
    return next((found for ending in endings if (found := stated(ev, ending, (record.trail or [member])[0].at))), None)


def _key(member: Member) -> str:
    return tag(member, "mapstructure", "yaml", "koanf", "toml").partition(",")[0]


def element_hint(value: Value) -> Hint | None:
    hint: Hint | None = getattr(value, "hint", None) if isinstance(value, Items) else None
    return hint.element if hint else None


def decode_into(ev: Evaluator, args: Args, position: int, data: Value, codec: str) -> Value:
    """The argument at `position` points to where `data` goes."""
    assign = args.targets.get(position, lambda _value: None)
    for target in options(args.get(position)):
        if isinstance(target, Record):
            _fill(ev, target, data, codec, args)
        elif isinstance(target, Built):
            target.spill(ev, Parsed(data, target.schema))
        elif isinstance(target, Shape):
            own, theirs = target.state(ev), state_of(ev, data, args.at)
            ev.heap[target] = State(own.slots | theirs.slots, (*own.rest, *theirs.rest))
        elif (hint := element_hint(target)) and isinstance(target, Items):
            target.add(ev, [codecs.decode(ev, hint, data.each(ev, args.at), args.at, codec)], exact=False)
        elif position in args.targets:
            assign(data)
        elif ev.holds_message(Args(args.at, [data])):
            ev.unsettled(args.at, "the type that this message is decoded into is only known at run time", target)
    return NOTHING


def _fill(ev: Evaluator, record: Record, data: Value, codec: str, args: Args) -> None:
    own = record.cls.member(ev, "UnmarshalJSON") if codec == "json" else None
    codecs.fill(ev, record, data, codec)
    if isinstance(own, Function) and not any(node is own.node for node in ev.stack):
        own.on(record, record.cls).call(ev, Args(args.at, [data]))
