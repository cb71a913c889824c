"""Answers what the evaluator asks about a repository. The cache asks the same questions again to judge its results."""

import posixpath
import re
from collections.abc import Iterable
from functools import cache, cached_property, partial

from downwind.model.memo import Asked, Question, digest
from downwind.readers.code import form
from downwind.readers.code.python.libraries import NEVER_LOCAL, OFTEN_LOCAL
from downwind.workspace.side import Side
from downwind.workspace.tree import Unavailable

_HOLDS_VARIABLES = re.compile(r"(?:\.env|Dockerfile)[\w.-]*|[\w.-]*\.env|[\w.-]+\.ya?ml")
_DEPLOYS = re.compile(r"compose|deploy|k8s|kube|helm|chart|manifest|config|values|env|dockerfile")
_VALUE = r"""[ \t]*["']?(?:\$\{\w+:?-)?([\w./:@-]+)}?["']?[ \t]*(?:#.*)?$"""
_VARIABLE = re.compile(
    rf"^[ \t]*(?:export |ENV |- )?[\"']?([A-Z][A-Z0-9_]+)[\"']?[ \t]*[=:]{_VALUE}"
    rf"|name:[ \t]*[\"']?([A-Z][A-Z0-9_]+)[\"']?[ \t]*\n[ \t]*value:{_VALUE}",
    re.MULTILINE,
)
_READABLE = (".sql", ".yaml", ".yml", ".json", ".toml", ".ini", ".cfg", ".conf")


class Repository:
    def __init__(self, side: Side, bodies: dict[str, str]) -> None:
        """`bodies` has the key of each source file's form."""
        self._side, self._bodies = side, bodies
        self._answers: dict[Question, str] = {}
        self._answer_spelt = cache(lambda spelt: self.answer(tuple(spelt.split("\1"))))

    def answer(self, question: Question) -> str:
        if (found := self._answers.get(question)) is None:
            found = self._answers[question] = getattr(self, f"_{question[0]}")(*question[1:])
        return found

    def packed(self, questions: Iterable[Question]) -> Asked:
        """Many questions as one, because a file asks hundreds and a warm run must ask them all again."""
        question = ("\0".join(sorted("\1".join(one) for one in questions)),)
        return [(question, self.answer_packed(question))]

    def answer_packed(self, question: Question) -> str:
        return digest("\0".join(map(self._answer_spelt, question[0].split("\0"))).encode(errors="replace"))

    def asked_beyond_code(self) -> Asked:
        """The questions so far whose answers lie in other files than source code."""
        return sorted(item for item in self._answers.items() if item[0][0] in ("variable", "file", "text"))

    def form(self, key: str) -> form.Module:
        return self._side.memo.load(key, form.Module)

    def text(self, path: str) -> str:
        return "\n".join(self._side.tree.lines(path))

    def _form(self, path: str) -> str:
        return self._bodies.get(path, "")

    def _system(self, path: str) -> str:
        return self._side.layout.system(path)

    def _text(self, path: str) -> str:
        try:
            return self._side.tree.digest(path) if path in self._side.tree else ""
        except Unavailable:
            return ""

    @cached_property
    def _modules(self) -> dict[str, str]:
        """Each module and package by its path without an ending. A bare folder ends in a slash."""
        found: dict[str, str] = {}
        for path in self._bodies:
            if path.endswith(".py"):
                found[path.removesuffix(".py").removesuffix("__init__").rstrip("/")] = path
                folder = path
                while (folder := folder.rpartition("/")[0]) and folder not in found:
                    found[folder] = folder + "/"
        return found

    @cached_property
    def _roots(self) -> dict[str, list[str]]:
        """The folders that hold a module or package of each name."""
        found: dict[str, list[str]] = {}
        for stem in self._modules:
            folder, _, name = stem.rpartition("/")
            found.setdefault(name, []).append(folder)
        return found

    def _import(self, folder: str, module: str) -> str:
        name = module.lstrip(".")
        if dots := len(module) - len(name):
            stem = posixpath.normpath(posixpath.join(folder, *[".."] * (dots - 1), *name.split(".")))
            return self._modules.get("" if stem == "." else stem, "")
        first = name.partition(".")[0]
        found = []
        for root in self._roots.get(first, ()) if first not in NEVER_LOCAL else ():
            path = self._modules.get(posixpath.join(root, *name.split(".")))
            if not path:
                continue
            is_above, is_package = (
                f"{folder}/".startswith(f"{root}/") or not root,
                f"{root}/__init__.py" in self._bodies,
            )
            # Another service's top-level script, or a module deep in a package, is not on this one's path.
            is_script = self._modules[posixpath.join(root, first)] == f"{root}/{first}.py"
            is_near = self._side.layout.service(f"{root}/x") == self._side.layout.service(f"{folder}/x")
            is_shared = not is_package and (is_near or not is_script)
            if (is_above and not is_package) or (first not in OFTEN_LOCAL and (is_above or is_shared)):
                found.append((is_package, path.endswith("/"), -_shared(root, folder), not is_above, path))
        return min(found)[-1] if found else ""

    def _named(self, folder: str, ending: str) -> str:
        """The modules of this folder's service whose paths end so, nearest first."""
        service = self._side.layout.service
        stems = (posixpath.join(root, ending) for root in self._roots.get(ending.partition("/")[0], ()))
        paths = [path for stem in stems if not (path := self._modules.get(stem, "/")).endswith("/")]
        own = [path for path in paths if service(path) == service(f"{folder}/x")]
        return "\n".join(sorted(own, key=lambda path: (path.count("/"), -_shared(path, folder), path))[:4])

    def _file(self, folder: str, ending: str) -> str:
        paths = [path for path in self._side.tree.paths if path.endswith(ending)] if ending.endswith(_READABLE) else ()
        found = [
            path for path in paths if f"/{path}".endswith(f"/{ending}") and not self._side.layout.why_skipped(path)
        ]
        return min(found, key=lambda path: (-_shared(path, folder), path), default="")

    @cached_property
    def _variables(self) -> dict[str, list[tuple[str, str]]]:
        side = self._side
        paths = [p for p in side.tree.paths if _holds_variables(p)]
        kept = [path for path in paths if not side.layout.why_skipped(path) and "test" not in path.rpartition("/")[2]]
        found: dict[str, list[tuple[str, str]]] = {}
        for path in filter(self._text, kept):  # one at a time, because this may be running in a worker
            read = partial(self._read_variables, path)
            for name, value in side.memo.once(digest("variables", self._text(path)), list[tuple[str, str]], read):
                found.setdefault(name, []).append((path, value))
        return found

    def _read_variables(self, path: str) -> list[tuple[str, str]]:
        return _variables_in(self.text(path))

    def _variable(self, folder: str, name: str) -> str:
        """The nearest files decide, unless they disagree."""
        stated = self._variables.get(name, ())
        best = max((_shared(path, folder) for path, _ in stated), default=0)
        values = {value for path, value in stated if _shared(path, folder) == best}
        return values.pop() if len(values) == 1 else ""


def _variables_in(text: str) -> list[tuple[str, str]]:
    """Secrets have no business in a cache, so only what may name data is kept."""
    pairs = ((match[1] or match[3], match[2] or match[4]) for match in _VARIABLE.finditer(text))
    return [
        pair for pair in pairs if not re.search("SECRET|PASS|TOKEN|KEY|CREDENTIAL|DSN", pair[0]) and "@" not in pair[1]
    ]


def _shared(one: str, other: str) -> int:
    return len(posixpath.commonprefix([one.split("/"), other.split("/")]))


@cache
def _holds_variables(path: str) -> bool:
    return bool(_HOLDS_VARIABLES.fullmatch(path.rpartition("/")[2]) and _DEPLOYS.search(path.lower()))
