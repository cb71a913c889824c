"""Seeded damage to a file: to its bytes, its tokens, its lines or, in YAML and JSON, its values."""

import json
import re

import yaml

ODD_VALUES = [
    None, True, 0, -1, 1.5, 10**30, 1e308, float("nan"), "", " ", "x", "a.b.c.d.e", ".", "*", "[", "(", "\\", "{{", "{{ x }}",
    "\x00", "\x1b[31m", "é²٣İ", "9999-99-99", "0001-01-01", "9999-12-31T23:59:59-23:59", "9" * 5000, "../..", "#/", "http://[",
    [], {}, [None], [[]], [{}], [1, "a"], {"a": None}, {"name": []}, {"$ref": "#"}, {"type": {}},
]  # fmt: skip
ODD_TOKENS = [
    *"( ) [ ] { } < > , ; : . ' \" ` \\ * = @ # $ % - ? & | ! {{ }} {% %} /* -- // ${ ... => 0 -1 1e999 0x ² ٣ é null".split(),
    "9" * 5000, "\x00", "\n", "\t", '""', '"\\ud800"', '"\\x00"', '"%s {0} {} %(a"',
]  # fmt: skip
_TOKEN = re.compile(r'"[^"\n]{0,30}"|\w+|\s+|.', re.DOTALL)


def mutated(path, text, rng):
    """Bytes. Most of the file stays, so that a reader gets far before it meets the damage."""
    if path.endswith((".yml", ".yaml", ".json", ".avsc", ".jsonl")) and rng.random() < 0.8:
        text = _values(path, text, rng)
    else:
        for _ in range(rng.choice([1, 1, 2, 4])):
            text = rng.choice([_tokens, _tokens, _words, _words, _lines])(text or "x", rng)
    data = text.encode()
    if rng.random() < 0.05:
        at = rng.randrange(len(data) + 1)
        data = data[:at] + rng.randbytes(3) + data[at:] * rng.randrange(2)
    return data


def _tokens(text, rng):
    tokens = _TOKEN.findall(text)
    at = rng.randrange(len(tokens))
    tokens[at : at + rng.choice([0, 1, 1, 3])] = rng.choice([[], [rng.choice(tokens)], [rng.choice(ODD_TOKENS)]])
    return "".join(tokens)


def _words(text, rng):
    """What still parses, and no longer makes sense: another name or literal, or a bracket's contents gone."""
    spans = list(
        re.finditer(r'"[^"\n]*"|\w+' if rng.random() < 0.7 else r"(?<=[(\[{<])[^()\[\]{}<>]+(?=[)\]}>])", text)
    )
    if not spans:
        return text
    one = rng.choice(spans)
    return (
        text[: one.start()] + rng.choice(["", rng.choice(spans)[0], rng.choice(ODD_TOKENS[-16:])]) + text[one.end() :]
    )


def _lines(text, rng):
    lines = text.split("\n")
    at, other = rng.randrange(len(lines)), rng.randrange(len(lines))
    lines[at : at + rng.choice([0, 1, 2])] = lines[other : other + rng.randrange(3)]
    return "\n".join(lines)


def _values(path, text, rng):
    try:
        root = (
            [json.loads(line) for line in text.splitlines()]
            if path.endswith(".jsonl")
            else [yaml.load(text, yaml.CSafeLoader)]
        )
    except yaml.YAMLError:
        return _tokens(text, rng)
    for _ in range(rng.choice([1, 1, 2, 3])):
        slots = list(_slots(root))
        (holder, key), (other, other_key) = rng.choice(slots), rng.choice(slots)
        if isinstance(holder, dict) and rng.random() < 0.15:
            del holder[key]
        else:
            value = rng.choice(ODD_VALUES) if rng.random() < 0.8 else other[other_key]
            holder[key] = json.loads(json.dumps(value, default=str))
    if path.endswith((".yml", ".yaml")):
        return yaml.dump(root[0], Dumper=yaml.CSafeDumper, sort_keys=False)
    return "\n".join(json.dumps(one, default=str) for one in root)


def _slots(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _slots(value[key])
