"""Lowers a Django or Jinja template to the common form. Only the ways to values are kept: names, loops and calls.

Neither engine's own parser takes the other's syntax, and both refuse a tag or filter that they have not been given.
"""

import re
from collections.abc import Iterator

from downwind.model.text import Lines
from downwind.sources.code import form

#: Runs another template with these variables. `CALLED` is a value that the engine calls if it can.
INCLUDE, IMPORT, CALLED = "<include>", "<import>", "called"
_TAG = re.compile(
    r"\{#.*?(?:#\}|\Z)|\{%[-+]?\s*(comment|raw|verbatim)\b.*?(?:end\1.*?%\}|\Z)|\{\{(?P<shown>.*?)(?:\}\}|\Z)"
    r"|\{%[-+]?\s*(?P<tag>\w+)(?P<rest>.*?)(?:[-+]?%\}|\Z)",
    re.S,
)
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\w+|==|[!<>]=|\S""")
_BLOCKS = frozenset({"for", "with", "macro"})
#: The filters that give what they are given, or a part of it.
_KEEPS = frozenset(
    "default default_if_none d slice dictsort dictsortreversed sort reverse list unique selectattr rejectattr".split()
)
_PICKS = frozenset({"first", "last", "random"})
_METHODS = frozenset("all first last count exists items values keys get".split())
_DEEPEST = 60
Pairs = list[tuple[str, form.Expr, int]]


class _Words:
    """The tokens of one tag."""

    def __init__(self, text: str, start: int, end: int, lines: Lines) -> None:
        self.tokens = [(one[0], lines.at(one.start())) for one in _TOKEN.finditer(text, start, end)][::-1]
        self.line, self.depth = lines.at(start), 0

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[-1 - ahead][0] if len(self.tokens) > ahead else ""

    def take(self, *wanted: str) -> str:
        if not self.tokens or (wanted and self.peek() not in wanted):
            return ""
        word, self.line = self.tokens.pop()
        return word

    def names(self, *until: str) -> list[str]:
        found = []
        while self.tokens and not self.take(*until):
            found.append(self.take())
        return [word for word in found if word.isidentifier()]

    def values(self, close: str = "") -> Pairs:
        """Every value up to a closing bracket, each with the name that `name=` or `as name` gives it."""
        found: Pairs = []
        self.depth += 1
        while self.tokens and not (close and self.take(close)):
            name = self.take() if self.peek().isidentifier() and self.peek(1) == "=" else ""
            line = self.line
            self.take("=") if name else None
            if self.peek() == "as" and found and self.take():
                found[-1] = (self.take(), *found[-1][1:])
            elif (value := self.value()) is not None:
                found.append((name, value, line))
        self.depth -= 1
        return found

    def value(self) -> form.Expr | None:
        node = self._path()
        while node is not None and self.take("|"):
            name = self.take()
            given = [self._path()] if self.take(":") else [one for _, one, _ in self._bracketed("(", ")")]
            others = tuple(one for one in given if one is not None)
            if name in _PICKS:
                node = form.Index(node, form.Const(0), self.line)
            elif name.startswith("default") and others:
                node = form.Choose(form.UNKNOWN, node, others[0])
            else:
                node = form.Op("and", (*others, node)) if name in _KEEPS else form.Op("?", (node, *others))
        return node

    def _bracketed(self, start: str, end: str) -> Pairs:
        return self.values(end) if self.depth < _DEEPEST and self.take(start) else []

    def _path(self) -> form.Expr | None:
        if self.peek() in ("(", "[") and self.depth < _DEEPEST:
            items = tuple(one for _, one, _ in self.values({"(": ")", "[": "]"}[self.take()]))
            node: form.Expr = items[0] if len(items) == 1 else form.Items(items)
        elif (word := self.take())[:1] in ("'", '"') and len(word) > 1:
            return form.Text(word[1:-1], self.line, True)
        elif word.isidentifier() and word not in ("and", "or", "not", "in", "is", "if", "else"):
            node = form.Name(word)
        else:
            return None
        for _ in range(_DEEPEST):
            if self.peek() == "." and self.take() and (step := self.take()):
                if step.isdecimal():
                    node = form.Index(node, form.Const(int(step[:9])), self.line)
                elif self.peek() == "(":
                    node = form.Attr(node, step, self.line)
                elif step in _METHODS:
                    node = form.Call(form.Attr(node, step, self.line), (), self.line)
                else:
                    node = form.Op(CALLED, (form.Attr(node, step, self.line),))
            elif self.peek() == "(" and self.depth < _DEEPEST:
                node = form.Call(node, tuple(form.Arg(*one) for one in self._bracketed("(", ")")), self.line)
            elif self.peek() == "[" and (keys := self._bracketed("[", "]")):
                node = form.Index(node, keys[0][1] if len(keys) == 1 else form.Op(":"), self.line)
            else:
                break
        return node


def lower_template(text: str) -> form.Block:
    lines = Lines(text)
    #: Each block that is still open, with what has been found in it.
    stack: list[tuple[str, _Words | None, list[form.Statement]]] = [("", None, [])]

    def close(line: int) -> None:
        tag, words, body = stack.pop()
        assert words
        stack[-1][2].extend(_block(tag, words, tuple(body), line))

    for match in _TAG.finditer(text):
        tag, part = match["tag"], "rest" if match["tag"] else "shown"
        if match[part] is None:
            continue
        words = _Words(text, *match.span(part), lines)
        if tag in _BLOCKS and len(stack) < _DEEPEST:
            stack.append((tag, words, []))
        elif tag == f"end{stack[-1][0]}" and stack[1:]:
            close(words.line)
        else:
            stack[-1][2].extend(_statement(tag, words))
    while stack[1:]:
        close(lines.at(len(text)))
    return tuple(stack[0][2])


def _block(tag: str, words: _Words, body: form.Block, last: int) -> Iterator[form.Statement]:
    line = words.line
    if tag == "for":
        names = [form.Name(name) for name in words.names("in")] or [form.Name("_")]
        over, *tests = [one for _, one, _ in words.values()] or [form.UNKNOWN]
        loop = form.Loop(names[0] if len(names) == 1 else form.Items(tuple(names)), over, (*tests, *body), line)
        yield form.Collect((loop,), False, line)
    elif tag == "with":
        yield form.Collect((*_assigned(words.values()), *body), False, line)
    else:
        name, _ = words.take(), words.take("(")
        params = (
            form.Param(key or form.last_name(value), line, default=value if key else None)
            for key, value, _ in words.values(")")
        )
        yield form.Function(name, tuple(params), body or (form.UNKNOWN,), line, last, receives="")


def _statement(tag: str | None, words: _Words) -> Iterator[form.Statement]:
    line = words.line
    if tag in ("include", "extends"):
        (_, other, _), *rest = words.values() or [("", form.UNKNOWN, line)]
        given = (form.Arg(*one) for one in rest if one[0] or one[1] == form.Name("only"))
        yield form.Call(form.Name(INCLUDE), (form.Arg("", other, line), *(a if a.name else _ONLY for a in given)), line)
    elif tag in ("import", "from"):
        module = form.Call(form.Name(IMPORT), (form.Arg("", words.value() or form.UNKNOWN, line),), line)
        if words.take() == "as":
            yield form.Assign(form.Name(words.take()), module, line)
        for alias, value, _ in words.values():
            name = form.last_name(value)
            yield form.Assign(form.Name(alias or name), form.Attr(module, name, line), line)
    elif tag == "set":
        yield from _assigned(words.values())
    elif tag not in ("load", "block", "endblock"):
        takes_name = len(words.tokens) > 1 and words.tokens[1][0] == "as"
        for name, value, at in words.values():
            yield value
            # What a tag of the application's own gives its variable is not known.
            yield from [form.Assign(form.Name(name), form.UNKNOWN, at)] if name and takes_name else ()


_ONLY = form.Arg("", form.Const(True), 0)


def _assigned(pairs: Pairs) -> Iterator[form.Statement]:
    return (form.Assign(form.Name(name), value, line) if name else value for name, value, line in pairs)
