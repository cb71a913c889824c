"""Turns a Razor page or component into the C# that it holds, each piece on its own line."""

import re
from contextlib import suppress

_DIRECTIVE = re.compile(
    r"^[ \t]*@(model|inject|using(?! *\()|inherits|namespace|page|layout|implements|attribute|typeparam|rendermode"
    r"|addTagHelper|removeTagHelper)\b[ \t]*([^\r\n;]*)",
    re.MULTILINE,
)
_COMMENT = re.compile(r"@\*.*?\*@", re.DOTALL)
_LITERAL = r"""\"{3}.*?\"{3}|@\$?"(?:[^"]|"")*+"|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.){1,6}'|//[^\n]*|/\*.*?\*/"""
_BRACKETS = re.compile(_LITERAL + r"|[(\[)\]]", re.DOTALL)
_IN_CODE = re.compile(_LITERAL + r"|[{}(]|@[:<]|<(?=[A-Za-z!])|@(?=[\w(])", re.DOTALL)
_IN_MARKUP = re.compile(
    r"""@@|\w@\w+\.|(?:\b(?P<path>asp-(?:validation-)?for)|@(?:bind|on)[\w:-]*)="(?P<bound>[^"@]+)"|@[\w:-]+="""
    r"""|\b[A-Z]\w*="(?P<given>(?:\([\w, ]*\)|\w+) =>[^"@]+|!?\w+(?:\??\.\w+)+)\""""
    r"""|@(?=[\w({])|<(?P<closes>/?)(?P<tag>[\w.:-]+)|/?>"""
)
_BLOCK = re.compile(r"(?:if|for|foreach|while|switch|using|lock|try|do|await foreach)\b|\{")
_MEMBERS = re.compile(r"(?:code|functions)\s*\{")
_SECTION = re.compile(r"section \w+")
_GOES_ON = re.compile(r"\s*(?:else|catch|finally)\b")
_STEP = re.compile(r"(?:await )?\w+|[?!]?\.\w+|\??[(\[]")
_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())


class _Page:
    def __init__(self, text: str, render: str) -> None:
        self.text, self.render, self.at, self.out = text, render, 0, list[str]()

    def copy(self, end: int) -> None:
        self.out.append(self.text[self.at : end])
        self.at = end

    def skip(self, end: int, instead: str = "") -> None:
        self.out.append("\n" * self.text.count("\n", self.at, end) + instead)
        self.at = end

    def closed(self, start: int) -> int:
        """Where the brackets that open here end."""
        depth = 0
        for match in _BRACKETS.finditer(self.text, start):
            depth += (match[0] in "([") - (match[0] in ")]")
            if not depth:
                return match.end()
        return len(self.text)

    def markup(self, end: int, element: str = "") -> None:
        """Up to `end`, or to the end of the `element` that begins here."""
        depth, tag, closes = 0, "", False
        while match := _IN_MARKUP.search(self.text, self.at, end):
            self.skip(match.end())
            if code := match["bound"] or match["given"]:
                self.out.append(f"_ = {'Model.' * bool(match['path'])}{code};")
            elif match[0] == "@":
                self.transition()
            elif match["tag"]:
                tag, closes = match["tag"], bool(match["closes"])
                depth += (tag == element) * (-1 if closes else 1)
            elif match[0].endswith(">") and tag == element != "":
                tag, depth = "", depth - (not closes and (match[0] == "/>" or tag in _VOID))
                if depth <= 0:
                    return
        self.skip(max(end, self.at))

    def transition(self) -> None:
        """What follows an `@`."""
        if members := _MEMBERS.match(self.text, self.at):
            self.skip(members.end(), "}")
            self.code(1)
            self.out[-1] = self.out[-1].removesuffix("}") + self.render
        elif section := _SECTION.match(self.text, self.at):
            self.skip(section.end())
        elif _BLOCK.match(self.text, self.at):
            self.code(0)
            while _GOES_ON.match(self.text, self.at):
                self.code(0)
        else:
            end = self.at
            while (step := _STEP.match(self.text, end)) and (end == self.at or step[0][0] in "?!.(["):
                end = self.closed(step.end() - 1) if step[0][-1] in "([" else step.end()
                if self.text[self.at] == "(":
                    break
            self.out.append("_ = ")
            self.copy(end)
            self.out.append(";")

    def code(self, depth: int) -> None:
        """To the brace that ends it. Markup begins where a statement could."""
        position = self.at
        while match := _IN_CODE.search(self.text, position):
            found, position = match[0], match.end()
            if found == "(" and not depth:  # a condition may hold the braces of a pattern
                position = self.closed(match.start())
            elif found in ("{", "}"):
                depth += 1 if found == "{" else -1
                if depth <= 0:
                    return self.copy(position)
            elif found in ("<", "@:", "@<", "@"):
                before = re.sub(r"//.*|(?s:/\*.*?\*/)", "", self.text[self.at : match.start()]).rstrip()
                if found != "@<" and before[-1:] not in ("", ";", "{", "}", ":"):
                    continue
                self.copy(match.start())
                self._leave_code(found)
                position = self.at
        return self.copy(len(self.text))

    def _leave_code(self, how: str) -> None:
        self.at += how != "<"
        if how == "@":
            self.transition()
        elif tag := re.compile(r"<([\w.:-]+)").match(self.text, self.at):
            self.out.append("() => {" * (how == "@<"))
            self.markup(len(self.text), tag[1])
            self.out.append("}" * (how == "@<"))
        else:
            self.markup((self.text + "\n").index("\n" if how == "@:" else ">", self.at))
            self.at += how == "<"


def code_in(path: str, text: str) -> str:
    text = _COMMENT.sub(lambda match: "\n" * match[0].count("\n"), text)
    stated = [(kind, value.strip()) for kind, value in _DIRECTIVE.findall(text)]
    spelt = {"using": "using {};", "inject": "{};", "model": "{} Model;", "inherits": ": {}", "namespace": "using {};"}
    usings, fields, base = (
        "".join(spelt[kind].format(value) for kind, value in stated if kind in kinds)
        for kinds in (("using", "namespace"), ("inject", "model"), ("inherits",))
    )
    name, _, ending = path.rpartition("/")[2].rpartition(".")
    # A component shares its class with the file of its name, and a view has one to itself.
    head = f"partial class {name}" if ending == "razor" and name.isidentifier() else "class View_"
    page = _Page(_DIRECTIVE.sub("", text), "void Render_() {")
    with suppress(RecursionError, ValueError):  # its braces are left open, which is a syntax error
        page.markup(len(page.text))
        page.out.append("\n}}")
    return f"{usings} {head} {base} {{ {fields} {page.render}{''.join(page.out)}"
