"""Tells from a file's text alone which of the libraries that matter it uses."""

from downwind.sources.code.front_ends import Library
from downwind.sources.code.ruby.hooks import HOOKS


def known() -> dict[str, Library]:
    return HOOKS.loaded().libraries


def libraries_in(path: str, text: str) -> list[str]:
    return HOOKS.spelt_in(text)
