"""What stands around a Rails model: templates, forms, strong parameters, Jbuilder and serializers."""

import re

from downwind.model.place import Place
from downwind.sources.code.dynamic.classes import definers, full_name
from downwind.sources.code.dynamic.language import Object, block_of, held, of
from downwind.sources.code.dynamic.marks import noun_of
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.shapes import Shape, Slot, State
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Container,
    Text,
    Unknown,
    Value,
    flat,
    text,
    text_of,
)
from downwind.sources.code.ruby.frameworks.records import Model, Relation, hash_of, rows_of
from downwind.sources.code.ruby.hooks import methods
from downwind.sources.code.ruby.lower_code import BLOCK
from downwind.sources.code.words import bare, snake

_TEMPLATE = re.compile(r"(?:^|/)(?:views|components)/(.+?)/?([^/.]+)\.[^/]*$")
_FIELD = re.compile(r"\w+_(?:field|area|select|box|button|boxes|buttons)|select|input|checkbox|textarea")
_FORM = re.compile(r"(?:^|_)(?:form_(?:for|with)|fields_for)$")
_WRAPS = re.compile(r"(\w+?)(?:Serializer|Blueprint|Resource|Entity|Decorator|Presenter|Policy|Dashboard|Type)")
_LISTS = ("attributes", "attribute", "fields", "field", "expose", "identifier")


def rebound(block: Function, subject: Value) -> Function:
    """A block as `instance_exec` runs it."""
    return Function(block.node, Scope(block.scope.path, block.scope, {"this": subject}))


def row_called(ev: Evaluator, word: str, at: Place) -> Model | None:
    """A row of the model that a folder, a key or a class is named for, in either number."""
    found = of(ev).guess(ev, snake(word), at)
    return Model(found.table) if isinstance(found, Model | Relation) else None


class Page(Value):
    """What `self` is outside any class. A template has the variables of the controller that its folder is named for."""

    def __init__(self, path: str, about: str = "") -> None:
        self.path, self.about = path, about

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        match = _TEMPLATE.search(self.path)
        owner = match and self._owner(ev, match[1], match[2])
        found = owner and match and (held(ev, owner, name, match[2]) or held(ev, owner, name))
        return found or Unknown(label=name.lstrip("@"))

    def _owner(self, ev: Evaluator, folder: str, stem: str) -> Class | None:
        """A controller, a mailer, or the component that it lies beside."""
        for name in (f"{folder}/{stem}", stem) if stem.endswith("component") else (f"{folder}_controller", folder):
            classes = definers(ev, self.path, noun_of(name.rpartition("/")[2]))
            if found := [cls for cls in classes if bare(full_name(cls)) == bare(name.replace("/", "::"))]:
                return found[0]
        return None

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("json", "api", "xml") and not args.values:
            return Builder()
        if self.path.endswith(".rabl") and name in ("attribute", "attributes", "child"):
            return self._rabl(ev, name, args)
        own = ev.program.module(self.path).scope.own(ev, name)
        if isinstance(own, Function):
            return of(ev).invoke(ev, own, self, args)
        return of(ev).method(ev, self, name, args)

    def _rabl(self, ev: Evaluator, name: str, args: Args) -> Value:
        if isinstance(act := args.named.get(BLOCK), Function):
            return rebound(act, Page(self.path, args.text(0) or next(iter(args.named)))).call(ev, Args(args.at))
        row = row_called(ev, self.about or self.path.split("/")[-2:][0], args.at)
        keys = [text(key, args.place(key)) for key in args.named]
        return row.called(ev, [*args.plain, *keys], args.at) if row else NOTHING


class Builder(Container):
    """Jbuilder's `json`, whose methods are the keys that it writes."""

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        subject = args.get(1 if name == "set!" else 0) or NOTHING
        subject = of(ev).recognized(ev, subject, args.at) or subject
        for one in flat([subject.each(ev, args.at) if isinstance(subject, Relation) else subject]):
            if isinstance(one, Model):
                one.called(ev, args.plain[1:], args.at)
            block_of(args.named.get(BLOCK, NOTHING)).call(ev, Args(args.at, [one]))
        return NOTHING


class Form(Value):
    def __init__(self, row: Model | None) -> None:
        self.row = row

    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        row = self.row
        if row and _FIELD.fullmatch(name) and "value" not in args.named:
            row.called(ev, args.plain[:1], args.at)
        elif _FORM.search(name):
            inner = rows_of(ev, row.table, args.text(0) or "") if row else None
            return _form(ev, [inner or NOTHING, *args.plain[1:]], args)
        of(ev).run_closures(ev, args)
        return row if row and name == "object" else NOTHING


def _form(ev: Evaluator, subjects: list[Value], args: Args) -> Value:
    found = (of(ev).recognized(ev, one, args.at) or one for one in flat(subjects))
    rows = [Model(one.table) if isinstance(one, Model | Relation) else None for one in found if not text_of(one)]
    block, row = args.named.get(BLOCK, NOTHING), rows[-1] if rows else None
    for param in block.node.params[:1] if isinstance(block, Function) and not row else ():
        row = row_called(ev, re.sub(r"_(?:form|fields|f)$", "", param.name), args.at)
    return block_of(block).call(ev, Args(args.at, [Form(row)]))


def form_method(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """A partial is handed its form, which is then taken to be for the model that its folder is named for."""
    if BLOCK in args.named and _FORM.search(name):
        return _form(ev, [args.named["model"]] if "model" in args.named else args.plain[:2], args)
    if type(receiver) is Unknown and receiver.label in ("f", "form") and (match := _TEMPLATE.search(args.at.path)):
        return Form(row_called(ev, match[1].rpartition("/")[2], args.at)).method(ev, name, args)
    return None


class Required(Unknown):
    """The parameters under one key."""

    def __init__(self, key: str) -> None:
        super().__init__(label="params")
        self.key_name = key


@methods("require fetch")
def _require(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    return Required(key) if receiver.label == "params" and (key := args.text(0)) else None


@methods("permit expect")
def _permit(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """The keys become a hash, so they are read again by whichever model is given it."""
    at, listed = args.at, [*args.plain, hash_of(ev, args)]
    key = receiver.key_name if isinstance(receiver, Required) else receiver.label
    if name == "expect":
        if receiver.label != "params" or len(args.named) != 1:
            return None
        key, listed = next((word, [one]) for word, one in args.named.items())
    return _permitted(ev, row_called(ev, key, at), listed, at)


def _permitted(ev: Evaluator, row: Model | None, listed: list[Value], at: Place) -> Shape:
    slots = {}
    for one in flat(listed):
        pairs = one.state(ev).slots if isinstance(one, Shape) else {}
        pairs = {one.spelt(): Slot(NOTHING, one.place(at))} if isinstance(one, Text) else pairs
        for word, slot in pairs.items():
            inner = rows_of(ev, row.table, word.removesuffix("_attributes")) if row else None
            if isinstance(inner, Model | Relation):
                _permitted(ev, Model(inner.table), [slot.value], at)
            slots[word] = Slot(NOTHING, slot.at, False)
    if row:
        row.table.assign(ev, Shape(ev, at, State(slots)), at, "{}=")
    return Shape(ev, at, State(slots, (NOTHING,)))


def _wrapped(ev: Evaluator, cls: Class) -> Model | None:
    """The row that a serializer, decorator or policy is made for."""
    match = _WRAPS.fullmatch(cls.label)
    word = match[1] if match else cls.label if any(base.label == "Entity" for base in cls.outside(ev)) else ""
    return row_called(ev, word, ev.at(cls.scope, cls.node.line))


def subject_of(ev: Evaluator, instance: Object, name: str, args: Args) -> Value | None:
    """A presenter passes a call that it has no method for to its row."""
    if name in ("object", "record", "model"):
        return _wrapped(ev, instance.cls)
    forwards = instance.cls.label.endswith(("Presenter", "Decorator")) and not args.values
    row = _wrapped(ev, instance.cls) if forwards else None
    is_helper = row and name not in row.table.links and of(ev).guess(ev, name, args.at)
    return row.method(ev, name, args) if row and not is_helper else None


def serializer_macro(ev: Evaluator, cls: Class, name: str, args: Args) -> Value | None:
    """Each attribute that a serializer lists is the row's, unless it has a method or a block for it."""
    if name not in _LISTS or not args.plain or not (row := _wrapped(ev, cls)):
        return None
    if not {"method", "hash_key", "resolver", "resolver_method"}.isdisjoint(args.named):
        return NOTHING
    if isinstance(act := args.named.get(BLOCK), Function):
        return rebound(act, of(ev).instance(ev, cls, NOTHING)).call(ev, Args(args.at, [row]))
    named = row.table.names(ev, args.plain, args.at)
    left = [text(word, at) for word, at in named if not any(word in one.body.statements for one in cls.classes(ev))]
    return row.called(ev, [*left], args.at)
