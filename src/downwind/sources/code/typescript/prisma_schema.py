"""Lowers a Prisma schema: a model is a class, and its attributes are decorators that keep their text."""

import re

from downwind.model.memo import encode
from downwind.sources.code import form
from downwind.sources.code.words import lower_first

#: Begins the word by which a model is found, which goes on with its name in the client.
MODEL = "prisma:"
_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//.*|/\*(?s:.*?)(?:\*/|\Z)')
_BLOCK = re.compile(r"\s*(\w+)\s+(\w+)\s*\{\s*(\})?")
_ENUM = re.compile(r"(?m)^[ \t]*enum\s+(\w+)\s*\{([^{}]*)\}")
_FIELD = re.compile(r'\s*(\w+)\s+(\w+)(?:\("[^"]*"\))?(\[\])?(\?)?(.*)')
_ATTRIBUTE = re.compile(r'@@?([\w.]+)(?:\(((?:"(?:[^"\\]|\\.)*"|[^()"]|\((?:"(?:[^"\\]|\\.)*"|[^()"]|\(\))*\))*)\))?')


def read_schema(text: str) -> form.Outline:
    classes: list[form.Class] = []
    lost = []
    block: re.Match[str] | None = None
    start, fields, marks = 0, list[form.Statement](), list[form.Expr]()
    text = _COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    lines = [] if re.search(r'provider\s*=\s*"mongodb"', text) else text.split("\n")
    labels = {name: _labels(body) for name, body in _ENUM.findall(text)}
    for number, line in enumerate(map(str.strip, lines), 1):
        if (opened := _BLOCK.fullmatch(line)) or line == "}":
            if block and block[1] in ("model", "view"):
                fields += [form.Lost(number)] if opened else []
                classes.append(form.Class(block[2], (), tuple(fields), start, tuple(marks), block[1]))
            block, start, fields, marks = None if opened and opened[3] else opened, number, [], []
        elif not line or not block or block[1] not in ("model", "view"):
            continue
        elif line.startswith("@@"):
            marks += _attributes(line, number)
        elif field := _FIELD.fullmatch(line):
            kind: form.Expr = form.Name(field[2])
            kind = form.Op("list" if field[3] else "maybe", (kind,)) if field[3] or field[4] else kind
            own = _attributes(field[5] + labels.get(field[2], ""), number)
            fields.append(form.Assign(form.Name(field[1]), None, number, kind, own))
        elif re.fullmatch(r"\w+", line):
            fields.append(form.Lost(number))
            lost.append((number, "this field is not read, because it has no type"))
    if block and block[1] in ("model", "view"):
        classes.append(form.Class(block[2], (), (*fields, form.Lost(start)), start, tuple(marks), block[1]))
        lost.append((start, "this model is never closed"))
    defines = " ".join(MODEL + lower_first(one.name) for one in classes)
    return form.Outline(encode(form.Module(tuple(classes))), "", lost, defines)


def _labels(body: str) -> str:
    """An enum's stored values, as an attribute for each field of its type."""
    found = re.findall(r'(?m)^\s*(\w+)(?:\s*@map\(\s*(?:name:\s*)?"([^"]*)")?', body)
    return " @labels(" + " ".join(f'"{mapped or name}"' for name, mapped in found) + ")"


def _attributes(text: str, line: int) -> tuple[form.Expr, ...]:
    return tuple(
        form.Call(form.Name(name), (form.Arg("", form.Text(inside, line), line),), line)
        for name, inside in _ATTRIBUTE.findall(text)
    )
