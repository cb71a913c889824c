"""Gives a member of a class a stored name apart from its own: `db_column`, `@map`, an alias or a tag.

Each form is a guess from the look of the declaration. The check that follows every edit keeps or undoes it.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from downwind.fix.edits import Splice, Unsure
from downwind.fix.readers.code import Code
from downwind.model.spans import code_span

_ANNOTATION = re.compile(r"\s*(?:@\w|#?\[[A-Z])")


@dataclass(frozen=True, slots=True)
class Member:
    code: Code
    word: str
    line: int
    #: It is kept as a column, or is a key that is sent or received.
    use: Literal["kept", "sent", "received"]

    @property
    def is_key(self) -> bool:
        return self.use != "kept"

    @property
    def span(self) -> tuple[int, int]:
        """With the annotations above it, and to the end of the brackets that it opens."""
        rows, first = self.code.text.split("\n"), self.line
        for start in range(self.line - 1, max(self.line - 12, 0), -1):
            is_alone = not rows[first - 2].rstrip().endswith((";", "}")) and not re.search(
                r"\)\s*\w+[?!]?:", rows[first - 2]
            )
            if _ANNOTATION.match(rows[start - 1]) and code_span(rows, start)[-1] == first - 1 and is_alone:
                first = start
        return self.code.lines.start(first), self.code.span(code_span(rows, self.line)[-1])[1]

    def find(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern, re.M).search(self.code.text, *self.span)

    def has(self, pattern: str) -> bool:
        return re.search(pattern, self.code.text) is not None

    @property
    def is_in_dataclass(self) -> bool:
        classes = re.findall(r"^(@.*\n)?class ", self.code.text[: self.span[0]], re.M)
        return any("dataclass" in one for one in classes[-1:])

    @property
    def end(self) -> int:
        """Of its line, before any comment."""
        start, end = self.code.span(self.line)
        return start + len(self.code.text[start:end].partition("//")[0].rstrip())


def stated(member: Member, name: str) -> list[tuple[int, int]]:
    """Where a declaration already states this stored name, in a string or a tag."""
    spelt = re.compile(rf"""(?:(?<=["'`])|(?<=column:)){re.escape(name)}(?=\\?["'`,;])""", re.I)
    found = [one.span() for one in spelt.finditer(member.code.text, *member.span)]
    tags = r'(?:json|bson|yaml|xml|form):"$' if not member.is_key else r'(?:db:"|column:)$'
    other = re.compile(
        rf"""{tags}|(?:verbose_name|related_name|help_text|comment|description|title)\s*[=:]\s*(?:_\()?["']$"""
    )
    return [(start, end) for start, end in found if not other.search(member.code.text[max(start - 40, 0) : start])]


def stored_as(member: Member, now: str, name: str) -> list[Splice]:
    """A member that is stored under the name `now` is to be stored as `name`."""
    if spans := stated(member, now):
        return [Splice(start, end, name) for start, end in spans]
    for form in _FORMS:
        if found := list(form(member, name)):
            return found
    raise Unsure(f"no way is known to store `{member.word}` as `{name}` here")


def _first_argument(member: Member, call: re.Match[str], argument: str) -> Splice:
    space = re.match(r"\s*", member.code.text[call.end() :])[0]  # type: ignore[index]
    is_empty = member.code.text[call.end() + len(space)] in ")}"
    return Splice(call.end(), call.end(), argument if is_empty else f"{space}{argument},{'' if space else ' '}")


def _last_argument(member: Member, call: re.Match[str], argument: str) -> Splice:
    text = member.code.text
    inside = text[call.end() : text.rindex(")", 0, member.span[1])].rstrip()
    end, indent = call.end() + len(inside), re.findall(r"\n[ \t]*", inside)
    if inside.endswith(","):
        return Splice(end, end, f"{indent[0] if indent else ' '}{argument},")
    return Splice(end, end, f"{', ' * bool(inside)}{argument}")


def _annotated(member: Member, annotation: str, needs: str) -> Iterator[Splice]:
    """On a line of its own, with the import that it `needs`."""
    text, start = member.code.text, member.code.lines.start(member.line)
    keyword, module = needs.removesuffix(";").split()
    if needs not in text and f"{module.rpartition('.')[0]}.*" not in text:
        before = [*re.finditer(rf"^(?:{keyword}|package) .*\n", text, re.M)]
        yield Splice(end := before[-1].end() if before else 0, end, needs + "\n")
    row = text[slice(*member.code.span(member.line))]
    indent = row[: len(row) - len(row.lstrip())]
    # A parameter of a record, or of a class's first constructor, is annotated where it stands.
    if listed := re.search(rf"\b(?:record|class)\b.*[(,]\s*(?=[^,()]*\b{member.word}\b)", row):
        yield Splice(start + listed.end(), start + listed.end(), annotation.replace("[", "[property: ") + " ")
        return
    yield Splice(start + len(indent), start + len(indent), f"{annotation}\n{indent}")


def _python(member: Member, name: str) -> Iterator[Splice]:
    if not member.code.path.endswith(".py"):
        return
    if member.is_key and member.has(r"\bpydantic\b") and not member.is_in_dataclass:
        alias = f'{"serialization" if member.use == "sent" else "validation"}_alias="{name}"'
        if call := member.find(r"=\s*(?:pydantic\.)?Field\("):
            yield _last_argument(member, call, alias)
            return
        default = member.find(r"\s*=\s*(\S.*?)\s*$")
        start, first = (default.start(), f"{default[1]}, ") if default else (member.end, "")
        imported = re.search(r"^from pydantic import (?!\()(.*?)\s*$", member.code.text, re.M)
        if imported and not re.search(r"\bField\b", imported[1]):
            yield Splice(imported.end(1), imported.end(1), ", Field")
        if imported or member.has(r"\bField\b"):
            yield Splice(start, member.end, f" = Field({first}{alias})")
    elif call := member.find(r"=\s*(?:\w+\.)?(?:Column|mapped_column)\("):
        yield _first_argument(member, call, f'"{name}"')
    elif member.find(r":\s*Mapped\[") and member.has(r"\bmapped_column\b"):
        yield Splice(member.end, member.end, f' = mapped_column("{name}")')
    elif member.has(r"\bdjango\b") and (call := member.find(r"=\s*[\w.]*(?:Field|ForeignKey)\(")):
        yield _last_argument(member, call, f'db_column="{name}"')


def _typescript(member: Member, name: str) -> Iterator[Splice]:
    if member.code.path.endswith(".prisma"):
        yield Splice(member.end, member.end, f' @map("{name}")')
    elif member.has("drizzle-orm") and (call := member.find(rf"\b{member.word}\s*:\s*[\w.]+\(")):
        yield _first_argument(member, call, f'"{name}"')
    elif member.has("typeorm") and (call := member.find(r"@\w*Column\([^{)]*\{")):
        yield _first_argument(member, call, f'name: "{name}"')
    elif member.has("typeorm") and (call := member.find(r"@\w*Column\(([^{)]*)(?=\))")):
        yield Splice(call.end(), call.end(), f'{", " * bool(call[1].strip())}{{ name: "{name}" }}')


def _go(member: Member, name: str) -> Iterator[Splice]:
    if not member.code.path.endswith(".go"):
        return
    key, value = ("json", name) if member.is_key else ("gorm", f"column:{name}") if member.has("gorm") else ("db", name)
    if tag := member.find(rf'\b{key}:"'):
        yield Splice(tag.end(), tag.end(), value + ";" * (key == "gorm"))
    elif tags := member.find("`"):
        yield Splice(tags.end(), tags.end(), f'{key}:"{value}" ')
    else:
        yield Splice(member.end, member.end, f' `{key}:"{value}"`')


def _jvm(member: Member, name: str) -> Iterator[Splice]:
    if not member.code.path.endswith((".java", ".kt")):
        return
    end = ";" * member.code.path.endswith(".java")
    if member.is_key and member.has(r"@Serializable\b"):
        yield from _annotated(member, f'@SerialName("{name}")', "import kotlinx.serialization.SerialName")
    elif member.is_key:
        needs = f"import com.fasterxml.jackson.annotation.JsonProperty{end}"
        yield from _annotated(member, f'@JsonProperty("{name}")', needs)
    elif call := member.find(r"@(?:Join)?Column\("):
        yield _first_argument(member, call, f'name = "{name}"')
    elif plain := member.find(r"@Column\b"):
        yield Splice(plain.end(), plain.end(), f'(name = "{name}")')
    elif package := re.search(r"\b(?:javax|jakarta)\.persistence\b", member.code.text):
        yield from _annotated(member, f'@Column(name = "{name}")', f"import {package[0]}.Column{end}")


def _dotnet(member: Member, name: str) -> Iterator[Splice]:
    if member.code.path.endswith(".cs") and member.is_key:
        yield from _annotated(member, f'[JsonPropertyName("{name}")]', "using System.Text.Json.Serialization;")
    elif member.code.path.endswith(".cs"):
        yield from _annotated(member, f'[Column("{name}")]', "using System.ComponentModel.DataAnnotations.Schema;")


_FORMS: tuple[Callable[[Member, str], Iterator[Splice]], ...] = (_python, _typescript, _go, _jvm, _dotnet)
