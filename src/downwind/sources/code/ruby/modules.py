"""A constant names no file. Classes are found by the names that files say they define."""

from downwind.sources.code.imports import ByName

Modules = ByName
