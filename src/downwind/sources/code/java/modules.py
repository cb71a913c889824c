"""A Java import names no file. Classes are found by the qualified names that files say they define."""

from downwind.sources.code.imports import Sources


class Modules:
    def __init__(self, sources: Sources) -> None:
        pass

    def find(self, folder: str, module: str) -> str:
        return ""

    named = find
