"""The languages that are read. Each is a folder beside this file, and is found because it is there."""

from importlib import import_module
from pkgutil import iter_modules

from downwind.sources import code
from downwind.sources.code.front_ends import FrontEnd

_FOLDERS = [import_module(f"{code.__name__}.{one.name}") for one in iter_modules(code.__path__) if one.ispkg]
FRONT_ENDS: tuple[FrontEnd, ...] = tuple(folder.FRONT_END for folder in _FOLDERS if hasattr(folder, "FRONT_END"))
_LANGUAGES = {
    ".kt": "Kotlin", ".rb": "Ruby", ".php": "PHP", ".scala": "Scala", ".rs": "Rust", ".ex": "Elixir",
    ".clj": "Clojure", ".groovy": "Groovy", ".swift": "Swift", ".dart": "Dart", ".cpp": "C++", ".R": "R",
    ".vue": "Vue", ".svelte": "Svelte",
}  # fmt: skip
#: Source that may well read or write data, and that nothing here reads.
UNREAD = {end: name for end, name in _LANGUAGES.items() if not any(end in one.endings for one in FRONT_ENDS)}


def front_end_for(path: str) -> FrontEnd | None:
    return next((one for one in FRONT_ENDS if one.reads(path)), None)


def is_compiled(path: str) -> bool:
    return any(one.is_compiled and one.reads(path) for one in FRONT_ENDS)
