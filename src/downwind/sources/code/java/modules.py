"""A Java import names no file."""

from downwind.sources.code.imports import ByName

Modules = ByName
