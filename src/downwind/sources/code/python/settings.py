"""Where names come from when the code does not spell them: the environment, settings modules and config files."""

import configparser
import json
import tomllib

from downwind.model.place import Place
from downwind.sources.code import caps
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.shapes import Shape, Slot, State
from downwind.sources.code.evaluation.values import (
    NOTHING,
    Args,
    Const,
    Items,
    Outside,
    Text,
    Value,
    derived,
    either,
    joined,
    options,
    text,
    text_of,
)
from downwind.sources.code.libraries.strings import variable
from downwind.sources.code.python.hooks import calls, methods

# The modules of a settings package, those that hold what is deployed first.
_SETTINGS = ("settings", *(f"settings/{name}" for name in ("production", "prod", "base", "common", "defaults")))


@calls("os environ environs decouple", "getenv get [] config str Env Config")
@calls("starlette", "Config")
def _environment(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    is_maker = callee.label in ("Env", "Config") and callee.args is None
    if is_maker or (callee.library == "os" and "environ" not in callee.name and callee.label != "getenv"):
        return None
    if args.first.given:
        return derived([args.first])
    return variable(ev, text_of(args.first), args.at, args.get(1, "default"))


def django_setting(ev: Evaluator, name: str, at: Place) -> Value | None:
    for ending in _SETTINGS:
        for path in ev.program.ask("named", at.path.rpartition("/")[0], ending).split("\n"):
            if path and (found := ev.program.module(path).scope.own(ev, name)) is not None:
                # A switch may be set otherwise where the code runs.
                return NOTHING if isinstance(found, Const) else found
    return None


@calls("os", "join")
@calls("pathlib", "Path")
def _path(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return path_of(args.plain, args.at)


def path_of(parts: list[Value], at: Place) -> Value:
    return joined([piece for part in parts for piece in (text("/", at), part)][1:], at)


def file_text(ev: Evaluator, name: Value, at: Place) -> Value:
    """The text of a file of the repository, found by the end of its path."""
    found = []
    for one in options(name):
        ending = one.spelt("\0").rpartition("\0")[2].lstrip("./") if isinstance(one, Text) else ""
        path = ev.program.ask("file", at.path.rpartition("/")[0], ending) if ending else ""
        if path and ev.program.ask("text", path):
            found.append(Document(ev.program.world.text(path), ev.place(path, 1)))
    return either(found) if found else derived([name])


class Document(Text):
    def __init__(self, content: str, at: Place) -> None:
        super().__init__(tuple(piece._replace(flat=False) for piece in text(content, at).parts))  # type: ignore[union-attr]
        self.at = at


@calls("builtins io", "open")
def _open(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return file_text(ev, args.first, args.at) if "r" in (args.text(1, "mode") or "r") else NOTHING


@methods("read read_text open")
def _read(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    if isinstance(receiver, Text):
        return receiver if isinstance(receiver, Document) else file_text(ev, receiver, args.at)
    return None


@calls("yaml json tomllib tomli toml", "load safe_load full_load")
def _load(ev: Evaluator, callee: Outside, args: Args) -> Value:
    source = args.first
    source = source if isinstance(source, Document) or not isinstance(source, Text) else file_text(ev, source, args.at)
    if not isinstance(source, Document):
        return source if source.origins else derived([source])
    return _value(ev, _parsed(source.text or "", callee.library), source.at, [2000])


def _parsed(content: str, kind: str) -> object:
    import yaml

    try:
        if kind == "configparser":
            parser = configparser.ConfigParser(interpolation=None)
            parser.read_string(content)
            return {name: dict(section) for name, section in parser.items()}
        return yaml.safe_load(content) if kind == "yaml" else (json if kind == "json" else tomllib).loads(content)
    except (ValueError, RecursionError, yaml.YAMLError, configparser.Error):
        return None


def _value(ev: Evaluator, data: object, at: Place, budget: list[int], depth: int = 0) -> Value:
    """The budget ends a document whose anchors multiply."""
    budget[0] -= 1
    if budget[0] < 0 or not caps.TYPE_NESTING.allows(depth):
        return NOTHING
    if isinstance(data, dict):
        slots = {str(key): Slot(_value(ev, one, at, budget, depth + 1), at) for key, one in data.items()}
        return Shape(ev, at, State(slots))
    if isinstance(data, list):
        return Items([_value(ev, one, at, budget, depth + 1) for one in data])
    return text(data, at) if isinstance(data, str) else NOTHING


class Sections(Shape):
    def method(self, ev: Evaluator, name: str, args: Args) -> Value:
        if name in ("read", "read_file"):
            source = args.first if isinstance(args.first, Document) else file_text(ev, args.first, args.at)
            if isinstance(source, Document):
                self.pour(ev, _value(ev, _parsed(source.text or "", "configparser"), source.at, [2000]), args.at)
        elif name == "get" and len(args.plain) > 1:
            found = self.index(ev, args.plain[0], args.at).index(ev, args.plain[1], args.at)
            return found if text_of(found) else args.get(None, "fallback") or NOTHING
        return NOTHING


@calls("configparser", "ConfigParser RawConfigParser")
def _sections(ev: Evaluator, callee: Outside, args: Args) -> Value:
    return Sections(ev, args.at)
