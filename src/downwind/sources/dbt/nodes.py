"""Lists a dbt project's nodes, and renders those whose inputs have changed."""

import re
from typing import Any

from msgspec import Struct

from downwind.model.memo import Question, digest
from downwind.model.settings import merged
from downwind.repo.pool import in_parallel
from downwind.repo.tree import Unavailable
from downwind.sources.dbt.packages import Package, visible
from downwind.sources.dbt.reading.macros import read_snapshots
from downwind.sources.dbt.reading.project import Node, Outcome, Outline, Project
from downwind.sources.dbt.reading.properties import Patch, Properties
from downwind.sources.dbt.reading.settings import configured
from downwind.sources.dbt.target import CompiledSql
from downwind.sources.side import Side

_ENDINGS = {
    "model": (".sql", ".py"),
    "seed": (".csv",),
    "snapshot": (".sql",),
    "analysis": (".sql",),
    "function": (".sql", ".py"),
}


class Entry(Struct):
    """A node, with where it is."""

    node: Node
    package: Package
    path: str
    line: int = 1
    #: The YAML file that describes it.
    described_in: str = ""
    #: Its template, where that is not the whole file.
    template: str | None = None
    key: str = ""

    def source(self) -> str:
        text = self.package.tree.text(self.path) if self.template is None else self.template
        # A function's body may be only an expression.
        return f"select {text}" if self.node.kind == "function" and not re.search(r"(?i)\bselect\b", text) else text


def list_nodes(side: Side, root: Package, package: Package, properties: dict[str, Properties]) -> list[Entry]:
    patches = {patch.name: (path, patch) for path, one in properties.items() for patch in one.patches}
    # The latest version of a model may stay in the file that it had before it had versions.
    unversioned = {patch.model: (path, patch) for path, patch in patches.values() if patch.latest}
    entries = []

    def add(kind: str, path: str, name: str, line: int = 1, template: str | None = None) -> None:
        described_in, patch = (
            patches.get(f"{name}()" if kind == "function" else name) or unversioned.get(name) or ("", None)
        )
        fqn = package.fqn(path, patch.model if patch and patch.model else name)
        config = merged(configured(package.settings.configs.get(kind, {}), fqn), patch.config if patch else {})
        forced: dict[str, Any] = {} if package is root else configured(root.settings.configs.get(kind, {}), fqn)
        node = Node(kind, package.name, _name(name, patch), path.removeprefix(package.folder), config, forced, patch)
        entries.append(Entry(node, package, path, line, described_in, template))

    for kind, endings in _ENDINGS.items():
        files = [path for path in visible(side, package, kind) if path.lower().endswith(endings)]
        if kind == "snapshot":
            blocks = side.read_each(
                files,
                dict[str, str],
                lambda _, text: read_snapshots(text),
                "Reading snapshots",
                tree=package.tree,
            )
            for path, snapshots in blocks.items():
                for name, template in snapshots.items():
                    add(kind, path, name, len(template) - len(template.lstrip("\n")) or 1, template)
            continue
        for path in files:
            # A function in Python gets values and returns one, so it reads no table.
            stand_in = "" if kind == "seed" else "null" if kind == "function" and path.endswith(".py") else None
            add(kind, path, path[path.rfind("/") + 1 : path.rfind(".")], template=stand_in)
    if hooks := package.settings.run_hooks:
        template = ""
        for sql, line in sorted(hooks, key=lambda hook: hook[1]):
            template += (
                "\n" * (line - 1 - template.count("\n")) + f"{{% call statement() %}}{sql.strip()}{{% endcall %}}"
            )
        add("analysis", f"{package.folder}dbt_project.yml", "on-run hooks", hooks[0][1], f"{template} select 1")
    for path, patch in patches.values():
        if patch.relation:
            template = "\n" * (patch.line - 1) + f"select * from {{{{ {patch.relation} }}}}"
            add("snapshot", path, patch.name, patch.line, template)
    return entries


def _name(stem: str, patch: Patch | None) -> str:
    return f"{patch.model}_v{patch.version}" if patch and patch.model else stem


class Renderer:
    def __init__(self, side: Side, project: Project, compiled: CompiledSql, entries: list[Entry]) -> None:
        self.side = side
        self.project = project
        self.compiled = compiled
        self.entries = entries
        self._by_path = {entry.path: entry for entry in entries}

    def answer(self, question: Question) -> str:
        if question[0] != "compiled":
            return self.project.answer(question)
        entry = self._by_path.get(question[1])
        return digest(entry and self.compiled.find(entry.package, entry.path))

    def outlines(self) -> list[tuple[Entry, Outline]]:
        side, project_key = self.side, self.project.key
        found: list[tuple[Entry, Outline | None]] = []
        for entry in self.entries:
            try:
                content = entry.package.tree.digest(entry.path) if entry.template is None else entry.template
            except Unavailable as error:
                self._unreadable(entry, error)
                content = ""
            entry.key = digest("dbt node", project_key, entry.node, content, entry.line)
            found.append((entry, side.memo.recall(entry.key, Outline, self.answer)))
        todo = [entry for entry, outline in found if outline is None]
        side.tree.prefetch(entry.path for entry in todo if entry.package.tree is side.tree and entry.template is None)
        for entry in todo:
            try:
                entry.source()
            except Unavailable as error:
                self._unreadable(entry, error)
        fresh = iter(in_parallel(self._render, todo, "Rendering models", side.progress))
        return [(entry, outline or self._keep(entry, next(fresh))) for entry, outline in found]

    def _unreadable(self, entry: Entry, error: Unavailable) -> None:
        """It stays a node, so that its readers are not told that it is gone."""
        entry.template = f"{{{{ exceptions.raise_compiler_error({str(error)!r}) }}}}"

    def _render(self, entry: Entry) -> Outcome:
        from downwind.sources.dbt.rendering.render import outline

        looked: list[Question] = []

        def compiled() -> str | None:
            looked.append(("compiled", entry.path))
            return self.compiled.find(entry.package, entry.path)

        outcome = outline(self.project, entry.node, entry.source(), compiled)
        outcome.asked += [(question, self.answer(question)) for question in looked]
        return outcome

    def _keep(self, entry: Entry, outcome: Outcome) -> Outline:
        for question, _ in outcome.asked:
            if question[0] == "compiled":
                self.answer(question)  # what a worker looked at, this process must know of too
        outline = outcome.outline
        outline.body = self.side.memo.store(outline.body).encode()
        self.side.memo.remember(entry.key, outline, outcome.asked)
        return outline
