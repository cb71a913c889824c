"""A git repository to run the real commands on."""

import contextlib
import io
import json
import subprocess
import textwrap
from dataclasses import dataclass

from downwind.cli.main import main

_GIT = "git -c user.name=Test -c user.email=test@example.com -c maintenance.auto=false".split()


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def downwind(*args):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main([str(arg) for arg in args])
    return Run(code, out.getvalue(), err.getvalue())


class Repo:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main", "--template=")

    def git(self, *args):
        return subprocess.run(
            [*_GIT, "-C", self.root, *args], check=True, capture_output=True, text=True
        ).stdout.strip()

    def write(self, files):
        """Text is dedented and loses its first line break, bytes are written as they are, and None deletes."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                path.write_text(textwrap.dedent(content).removeprefix("\n"))
        return self

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "change")
        return self

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))
        return self

    def run(self, command, *args):
        return downwind(command, *args, "-C", self.root)

    def check(self, *args):
        run = self.run("check", "--format", "json", *args)
        assert run.code != 2, run.err
        assert run.code == (0 if run.json["ok"] else 1)
        return run.json

    def verdict(self, *args):
        """Each finding in a line: `error field-removed public.orders.user_id at a.sql:1 <- reader b.sql:2`."""
        return [brief(finding) for finding in self.check(*args)["findings"]]

    def scan(self):
        run = self.run("scan", "--format", "json")
        assert run.code == 0, run.err
        return run.json

    def fields(self):
        """Each asset's field names, by the asset's name."""
        return {asset["name"]: [field["name"] for field in asset["fields"]] for asset in self.scan()["assets"]}

    def edges(self, kind="direct"):
        """Each edge as `orders.id > report.order_id`, with names that have no system or schema."""
        return {f"{short(e['source'])} > {short(e['target'])}" for e in self.scan()["edges"] if e["kind"] == kind}


def short(ref):
    table = ref["asset"].partition(":")[2].rpartition(".")[2]
    return f"{table}.{ref['field']}" if ref["field"] else table


def place(at):
    return f"{at['path']}:{at['line']}"


def brief(finding):
    subject = finding["asset"].partition(":")[2] + (f".{finding['field']}" if finding["field"] else "")
    readers = ", ".join(
        f"{one['name']} {place(one['at'])}" + (" (null)" if one["effect"] == "null" else "")
        for one in finding["readers"]
    )
    return f"{finding['level']} {finding['rule']} {subject} at {place(finding['at'])}" + (
        f" <- {readers}" if readers else ""
    )


def sent(repo):
    """The keys of each topic, in a repository that is read in full."""
    graph = repo.scan()
    assert graph["blind_spots"] == [], graph["blind_spots"]
    return {one["id"]: {field["name"] for field in one["fields"]} for one in graph["assets"] if one["kind"] == "topic"}


def reads(repo):
    """The fields that something names, in a repository that is read in full."""
    graph = repo.scan()
    assert graph["blind_spots"] == [], graph["blind_spots"]
    return {short(edge["source"]) for edge in graph["edges"] if edge["named"] and edge["source"]["field"]}


def marked(files, mark="BREAKS"):
    """The lines that carry a mark, in files as `Repo.write` saves them."""
    rows = {path: textwrap.dedent(text).removeprefix("\n").split("\n") for path, text in files.items()}
    return {f"{path}:{number}" for path in rows for number, row in enumerate(rows[path], 1) if mark in row}


def as_on_windows(text):
    return textwrap.dedent(text).removeprefix("\n").replace("\n", "\r\n").encode("utf-8-sig")


def listed(repo):
    """The lines that a check asks to have a look at."""
    doubts = (one for one in repo.check()["findings"] if one["rule"] == "field-maybe-read")
    return {place(reader["at"]) for one in doubts for reader in one["readers"]}


def blocked(repo):
    """The lines that a check blocks on."""
    errors = (one for one in repo.check()["findings"] if one["level"] == "error")
    return {place(reader["at"]) for one in errors for reader in one["readers"] or [one]}
