"""Reads the pages of the docs, and types their commands as a reader would. CONTRIBUTING.md says how to write one."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack, chdir
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from unittest import mock

import click
from downwind.cli.main import cli

from support import Run, downwind

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
SHELLS = ("sh", "bash", "console")
_FENCE = re.compile(r"(?ms)^(?:<!-- not run: ([^\n]+) -->\n+)?( *)```(\w*)\n(.*?)^ *```$")
_FILE_NAME = re.compile(r"(?:#|//|--) ([\w./-]+\.\w+)\n")
_OPERATORS = {"|", ">", ">>", "<", "&&", "||", ";"}
_HOST = re.compile(r"\w://(?:[^@/\s]*@)?([^:/\s]+)")


@dataclass(frozen=True)
class Command:
    line: str
    #: All that it prints, where the page shows that.
    out: str | None = None

    @property
    def words(self):
        return shlex.split(self.line, comments=True)

    @property
    def code(self):
        said = re.search(r" # exits? (\d)\b", self.line)
        return int(said[1]) if said else 0

    @property
    def is_of_the_checkout(self):
        """CI runs the targets and the tests by itself, and a benchmark takes minutes."""
        return bool(re.match(r"(\w+=\S+ )*(make |(\.venv/bin/)?(python benchmarks/|pytest ))", self.line))


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    why_not_run: str

    @property
    def file_name(self):
        named = self.language not in SHELLS and _FILE_NAME.match(self.text)
        return named[1] if named else None

    def save(self, path):
        """A diff has no line numbers, and `...` parts its hunks."""
        text = self.text
        if self.language == "diff":
            text = path.read_text()
            for hunk in self.text.partition("\n")[2].split("...\n"):
                lines = hunk.splitlines(keepends=True)
                old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
                assert text.count(old) == 1, f"{path.name} no longer has this once:\n{old}"
                text = text.replace(old, new)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    @property
    def commands(self):
        text = re.sub(r"\\\n\s*", "", self.text)
        if self.language == "console":
            return [Command(*one) for one in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text)]
        lines = text.splitlines() if self.language in SHELLS else ()
        return [Command(line) for line in lines if line.strip() and not line.startswith("#")]


def blocks(page):
    return [
        Block(language, re.sub(f"(?m)^{indent}", "", text), why)
        for why, indent, language, text in _FENCE.findall(page.read_text())
    ]


def unknown_words(words):
    """The commands and flags among the words after `downwind` that the CLI does not have."""
    command, words = cli, list(takewhile(lambda word: word not in _OPERATORS, words))
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        context = click.Context(command)
        if words[0] not in command.list_commands(context):
            return words[:1]
        command = command.get_command(context, words.pop(0))
    options = {flag: one for one in command.params for flag in (*one.opts, *one.secondary_opts)}
    unknown = []
    for word, value in zip(words, [*words[1:], None], strict=False):
        if re.match(r"--?[a-zA-Z]", word) and word.partition("=")[0] not in (*options, "--help", "-h"):
            unknown.append(word)
        elif word in options and value and value.islower():
            unknown += [value] * (value not in getattr(options[word].type, "choices", [value]))
    return unknown


class Terminal(ExitStack):
    """A shell's folder and variables. `downwind` by itself runs in this process, which saves a second each time."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        #: What is set beyond this process's own environment.
        self.variables = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        #: What is typed in place of a page's made-up hosts and ports.
        self.stand_ins = {}
        #: What happens just before the first command that has this text, such as the edit that the page describes.
        self.steps = {}
        #: All that the commands have printed.
        self.said = ""

    def follow(self, page):
        for block in blocks(page):
            if block.why_not_run:
                continue
            if block.file_name:
                block.save(self.folder / block.file_name)
            for command in (one for one in block.commands if not one.is_of_the_checkout):
                for text in [text for text in self.steps if text in command.line]:
                    self.steps.pop(text)()
                run = self.type(command.line)
                assert run.code == command.code, f"{command.line}\n{run.out}{run.err}"
                assert command.out in (None, run.out), f"{command.line}\n{run.out}{run.err}"
                self.said += run.out
        assert not self.steps, "the page no longer has the commands that these steps are for"

    def type(self, line):
        for made_up, real in self.stand_ins.items():
            line = line.replace(made_up, real)
        assert set(_HOST.findall(line)) <= {"127.0.0.1"}, f"this needs a stand-in for its host: {line}"
        words = shlex.split(line, comments=True)
        if words[0] != "downwind" or _OPERATORS & set(words):
            return self._shell(line)
        expanded = self._shell(f"printf '%s\\0' {line}")
        assert expanded.code == 0, expanded.err
        words = expanded.out.split("\0")[1:-1]
        if words[0] == "serve":
            return self._serve(words)
        if words[0] == "relay" and "--once" not in words:
            words.append("--once")
        with chdir(self.folder), mock.patch.dict(os.environ, self.variables):
            return downwind(*words)

    def _shell(self, line):
        state = self.folder.parent / "shell-state"
        script = f"set -euo pipefail\n{line}\nenv -0 > {shlex.quote(str(state))}"
        with mock.patch.dict(os.environ, self.variables):
            done = subprocess.run(["bash", "-c", script], cwd=self.folder, capture_output=True, text=True, timeout=300)
        if done.returncode == 0:
            after = dict(one.split("=", 1) for one in state.read_text().split("\0")[:-1])
            self.folder, self.variables = Path(after["PWD"]), dict(after.items() - os.environ.items())
            state.unlink()
        return Run(done.returncode, done.stdout, done.stderr)

    def _serve(self, words):
        """It is left running until the page ends."""
        command = [sys.executable, "-m", "downwind", *words]
        with mock.patch.dict(os.environ, self.variables):
            process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        self.enter_context(process)
        self.callback(process.kill)
        announced = process.stdout.readline()
        return Run(0 if announced else process.wait(), announced, "")
