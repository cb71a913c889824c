"""Searches the text files of a side for the spellings of removed names."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Literal
from zlib import crc32

from msgspec.structs import replace

from downwind.model.errors import DownwindError, our_fault
from downwind.model.limits import MOST_SECONDS, time_limit
from downwind.model.memo import CacheDamaged, digest
from downwind.model.place import BlindSpot, Place
from downwind.names import in_code, in_text
from downwind.names.everyday import is_everyday
from downwind.names.mentions import Mention
from downwind.names.sought import Sought
from downwind.repo.tree import Unavailable
from downwind.sources.code import form
from downwind.sources.code.front_ends import FrontEnd
from downwind.sources.code.languages import front_end_for, is_compiled
from downwind.sources.code.python.markup import lower_template
from downwind.sources.code.rounds import Rounds
from downwind.sources.code.words import bare
from downwind.sources.side import Side
from downwind.sql.replay.migrations import step_in_code

Kind = Literal["code", "source", "template", "settings", "sql"]


def _endings(names: str) -> frozenset[str]:
    return frozenset(names.split())


# Prose, data, styles and media name no field. Another reader has resolved every name in the last few.
_NEVER = _endings(
    "md mdx mmd puml dot dbml rst adoc po pot mo xlf xliff arb strings lock sum mod map snap log csv tsv jsonl "
    "ndjson parquet avro orc db sqlite css scss sass less styl svg png jpg jpeg gif webp avif ico bmp pdf woff "
    "woff2 ttf otf eot mp3 mp4 webm wav ogg zip gz tgz bz2 xz jar war class pyc so dll exe wasm bin xls xlsx docx "
    "pptx patch diff pem crt lkml lookml proto avsc"
)
_MARKUP = _endings(
    "html htm xhtml txt j2 jinja jinja2 njk twig liquid hbs handlebars mustache ejs erb haml slim pug tmpl tpl gohtml "
    "gotmpl templ ftl ftlh vm jsp jspx cshtml razor mako mjml eml vue svelte astro"
)
_SETTINGS = _endings("xml yml yaml json toml ini cfg conf properties env tf hcl")
_IN_BROWSER = re.compile(
    r"\.(?:vue|svelte)$|(?:^|/)(?:static|public|assets|wwwroot)/(?!.*templates/)|(?:^|/)(?:app/(?:assets|javascript)|resources/js)/"
)
_IDLE = re.compile(
    r"(?:^|/)(?:alembic\w*/versions|changelogs?|locales?|i18n|translations?|docs?|\.github|dist"
    r"|\.next|\.yarn|drizzle/meta|bower_components)/|[.-](?:min|bundle|chunk)\.\w+$|-lock\.\w+$|^downwind[\w-]*\.\w+$"
    r"|(?:^|/)(?:LICENSE|CHANGE(?:LOG|S)|README|NOTICE|CODEOWNERS|requirements)(?:-[\w.-]*)?(?:\.txt|\.in)?$",
    re.IGNORECASE,
)
# A step in such a folder has a number. Its other files may be the tool that runs the steps.
_MIGRATIONS = re.compile(r"(?:^|/)[\w.-]*migrat[\w.-]*/", re.IGNORECASE)
_STEP = re.compile(_MIGRATIONS.pattern + r"(?:.*\d|.*\.(?!(?:py|go|java|[jt]s)$)\w+$)", re.IGNORECASE)
#: In Rails and Laravel, a folder here is named for a feature of the application, even if that is `docs` or `migration`.
_APPLICATION = re.compile(r"(?:^|/)(?:app|resources/views)/(?:.*/)?\D[^/]*$")
_READ_ELSEWHERE = re.compile(r"""^[\s"]*(?:kind"?: *"?DataContract|openapi"?:|swagger"?:|\$schema"?:|cubes:)""", re.M)
_GENERATED = re.compile(r"DO NOT EDIT|@generated|@Generated|auto-?generated|file is generated", re.IGNORECASE)
#: No one writes lines of this average length, or settings of this size.
_MINIFIED, _LARGEST_SETTINGS = 500, 1 << 20
_BATCH = 128
_LOWER = bytes(range(256)).lower()


@dataclass(frozen=True, slots=True)
class File:
    at: Place
    kind: Kind
    #: The language of a file of code.
    front: FrontEnd | None
    system: str
    #: It names the model, the table or the topic somewhere.
    is_about: bool
    mentions: list[Mention]

    @property
    def is_compiled(self) -> bool:
        return self.front is not None and self.front.is_compiled

    @property
    def is_migration(self) -> bool:
        is_filed = _MIGRATIONS.search(self.at.path) and not _is_feature(self.at.path)
        return bool(is_filed or (self.is_compiled and step_in_code(self.at.path)))

    @property
    def reflects(self) -> bool:
        """Whether the models of its language declare no columns, and take them from the database."""
        return self.front is not None and bool(self.front.generated)


class Search:
    """Reading every file takes less time than fetching a stored word list for each, so only answers are kept."""

    def __init__(self, side: Side, unread_sql: Iterable[str]) -> None:
        """SQL files are the linker's, all but those that it could not read in full."""
        self.side, self._unread_sql = side, set(unread_sql)
        self.blind_spots: list[BlindSpot] = []
        self._squeezed = cache(self._squeeze)

    @cached_property
    def paths(self) -> list[str]:
        side = self.side
        past = {path for rounds in side.kept(Rounds) for one in rounds.found.values() for path in one.past}
        key = digest("searched", side.tree.paths, side.config, side.layout.key, sorted(self._unread_sql))
        return [path for path in side.memo.once(key, list[str], self._searched) if path not in past]

    @cached_property
    def _batches(self) -> dict[str, list[str]]:
        """The files, in batches by their versions. An edit, or a new file, spoils the answers of one batch."""
        count, batches = 1 << (len(self.paths) // _BATCH).bit_length(), dict[int, list[str]]()
        for path in self.paths:
            batches.setdefault(crc32(path.encode()) % count, []).append(path)
        return {digest(paths, self.side.tree.digests(paths)): paths for paths in batches.values()}

    def _searched(self) -> list[str]:
        layout, tree = self.side.layout, self.side.tree
        projects = tuple(path.removesuffix("dbt_project.yml") for path in tree.ending("dbt_project.yml"))
        found = []
        for path in tree.paths:
            ending = path.rpartition(".")[2].lower()
            is_linked = ending == "sql" or (ending in ("yml", "yaml") and path.startswith(projects))
            is_idle = ending in _NEVER or _IDLE.search(path) or _is_step(path)
            if (not is_idle or _is_feature(path)) and (not is_linked or path in self._unread_sql):
                found += [] if layout.why_skipped(path) else [path]
        return found

    @cached_property
    def _steps(self) -> dict[str, list[tuple[int, int]]]:
        """The lines of the migrations that stand among other code."""
        found: dict[str, list[tuple[int, int]]] = {}
        for at, last in (
            step for rounds in self.side.kept(Rounds) for one in rounds.found.values() for step in one.steps
        ):
            found.setdefault(at.path, []).append((at.line, last))
        return found

    def text(self, path: str) -> str:
        """Nothing of a file that is data. One that is source and cannot be read is a blind spot already."""
        try:
            text = self.side.tree.text(path)
        except Unavailable:
            return ""
        is_minified = len(text) > _MINIFIED * (text.count("\n") + 10)
        is_data = len(text) > _LARGEST_SETTINGS and _kind(path) == "settings"
        return "" if is_minified or is_data or "\0" in text else text

    def _squeeze(self, path: str) -> bytes:
        """A file as `bare` spells it. Nearly all are ASCII, which needs no decoding."""
        data = self.side.tree.peek(path)
        return data.translate(_LOWER, b"_-") if data.isascii() and b"\0" not in data else bare(self.text(path)).encode()

    def naming(self, words: Iterable[str]) -> list[str]:
        stems, memo = set(map(bare, words)), self.side.memo
        roots = sorted(stem.encode() for stem in stems if not any(other in stem for other in stems - {stem}))
        batches = {digest("naming", roots, version): paths for version, paths in self._batches.items()}
        self.side.tree.prefetch(one for key in batches if memo.recall(key, list[str]) is None for one in batches[key])

        def search(paths: list[str]) -> list[str]:
            return [one for one in paths if any(map(self._squeezed(one).__contains__, roots)) and self.text(one)]

        return sorted(one for key in batches for one in memo.once(key, list[str], partial(search, batches[key])))

    def files(self, sought: Sought) -> Iterator[File]:
        """Those with a mention that a row or a message could reach: of a system that holds them, or that name them."""
        stems, layout = sought.stems, self.side.layout
        names = [sought.table, *(holder.rpartition(":")[2] for holder in sought.holders)]
        words = names if sought.streamed else [*names, *(noun[:-1] for noun in sought.nouns)]
        about = set(self.naming(words))
        # The projects of one solution share their classes, whether or not a use of them was followed there.
        is_shared = any(map(is_compiled, sought.homes)) and not is_everyday(sought.name)
        reached = (path for path in about if sought.streamed or (is_shared and is_compiled(path)))
        systems = sought.systems | set(map(layout.system, reached))
        for path in (one for one in self.naming(stems) if one in about or layout.system(one) in systems):
            front = front_end_for(path)
            key = digest("mentions", path, self.side.tree.digest(path), sorted(stems), sought.kind == "table")
            kind = "code" if front else _kind(path)
            if (found := self.side.memo.recall(key, list[Mention])) is None:
                try:
                    with time_limit(MOST_SECONDS):
                        found = self._mentions(path, kind, front, stems, classes=sought.kind == "table")
                except (CacheDamaged, DownwindError):
                    raise
                except Exception as error:
                    reason = f"it was not searched for `{sought.name}`: {our_fault(error)}"
                    self.blind_spots.append(BlindSpot(self.side.place(path), reason, hides=(sought.ref.asset,)))
                    continue
                self.side.memo.remember(key, found)
            found = [one for one in found if not any(a <= one.line <= b for a, b in self._steps.get(path, ()))]
            if found:
                # Where conventions tie files to a model, a folder's name says as much as the text.
                is_filed = bool(front and front.generated) and any(bare(one) in bare(path) for one in words)
                is_about = path in about or is_filed
                yield File(self.side.place(path), kind, front, layout.system(path), is_about, found)

    def _mentions(
        self, path: str, kind: Kind, front: FrontEnd | None, stems: frozenset[str], *, classes: bool
    ) -> list[Mention]:
        text = self.text(path)
        if _GENERATED.search(text, 0, 600) or (kind == "settings" and _READ_ELSEWHERE.search(text)):
            return []
        lines, remote = in_text.hit_lines(text, stems), bool(_IN_BROWSER.search(path)) and not front
        if not lines:
            return []
        plain = in_text.mentions_in(path, text, stems, kind, remote=remote)
        if front:
            body = self.form_of(path, front).body
        elif kind == "template" and "{%" in text and not remote:
            body = lower_template(text)
        else:
            return sorted(set(plain))
        reflects = bool(front and front.generated)
        found = in_code.mentions_in(
            body, stems, lines, classes=classes, sets_declare=not is_compiled(path), reflects=reflects
        )
        # Lowering leaves out what has no bearing on data, and what has a syntax error.
        if left := set(lines) - {one.line for one in found}:
            rows = text.split("\n")
            is_text = front is not None and _kind(path) == "template"  # what its front end left is for the browser
            found += {
                replace(one, remote=is_text or one.remote)
                for one in plain
                if one.line in left and one.role in ("attribute", "key") and _is_code(rows, one)
            }
        return sorted(found)

    def form_of(self, path: str, front: FrontEnd) -> form.Module:
        outline = front.outlines(self.side, [path]).get(path)
        return self.side.memo.load(outline.body.decode(), form.Module) if outline else form.Module(())


def _is_step(path: str) -> bool:
    """One that is compiled may use the models as they are now, and then breaks with them."""
    return bool(_STEP.search(path)) and not is_compiled(path)


def _is_feature(path: str) -> bool:
    front = front_end_for(path)
    return bool(front and front.generated and _APPLICATION.search(path))


def _is_code(rows: list[str], mention: Mention) -> bool:
    """Not a part of a module's name, nor of a string."""
    before = rows[mention.line - 1].partition(f".{mention.word}")[0]
    is_import = re.match(r"\s*(?:import|from|package)\b", before)
    return not is_import and all(before.count(quote) % 2 == 0 for quote in "\"'`")


def _kind(path: str) -> Kind:
    ending = path.rpartition(".")[2].lower()
    if ending in _MARKUP or path.endswith(".blade.php") or ("/templates/" in f"/{path}" and ending == "xml"):
        return "template"
    return "sql" if ending == "sql" else "settings" if ending in _SETTINGS else "source"
