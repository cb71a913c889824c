"""The names that each system goes by. The folder that a repository is checked out in is none of them."""

import re
from collections.abc import Iterable
from functools import cache

from downwind.link.joins.replicas import Names
from downwind.sources.side import Side

_NAME_IN = {
    "pyproject.toml": r"""^\[(?:project|tool\.poetry)\]\s*\n(?:(?!\[).*\n)*?name\s*=\s*["']([^"']+)""",
    "package.json": r'"name"\s*:\s*"([^"]+)',
    "composer.json": r'"name"\s*:\s*"([^"]+)',
    "go.mod": r"^module\s+(\S+?)(?:/v\d+)?\s*$",
    "Cargo.toml": r'^name\s*=\s*"([^"]+)',
    "settings.gradle": r"""rootProject\.name\s*=\s*["']([^"']+)""",
    "settings.gradle.kts": r'rootProject\.name\s*=\s*"([^"]+)',
    "pom.xml": r"^(?: {1,4}|\t)<artifactId>([^<]+)",
    "config/application.rb": r"^module\s+(\w+)",
}


def service_names(sides: list[Side], ours: Iterable[str]) -> Names:
    """`ours` are the names that its remote and other repositories have for the first side."""

    @cache
    def names(system: str) -> set[str]:
        home = sides[0]
        side = next((side for side in sides if system in side.layout.systems), None)
        found = set() if system == home.repo else {system}
        if side:
            found |= set(ours if side is home else [side.repo])
            for folder in {"", side.layout.folder(system)}:
                for file, pattern in _NAME_IN.items():
                    text = "\n".join(side.tree.lines(f"{folder}/{file}".lstrip("/")))
                    found |= set(re.findall(pattern, text, re.MULTILINE)[:1])
        return {name.rpartition("/")[2] for name in found}

    return names
