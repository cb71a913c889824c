"""Finds a side's contracts."""

import re
from contextlib import suppress
from weakref import WeakKeyDictionary

from downwind.contracts import ENDINGS, YAML
from downwind.model.memo import Memo, digest
from downwind.repo.layout import Layout
from downwind.repo.tree import Tree, Unavailable

_KIND = re.compile(r"""^["']?kind[^\w\n]+datacontract[^\w\n#]*(?:#|$)""", re.MULTILINE | re.IGNORECASE)
# Planning and each part of the gate ask about the same files.
_known: WeakKeyDictionary[Tree, dict[str, bool]] = WeakKeyDictionary()


def contract_paths(tree: Tree, layout: Layout, memo: Memo) -> list[str]:
    paths = [path for path in tree.ending(YAML) if not layout.why_skipped(path)]
    known, todo = _known.setdefault(tree, {}), {}
    tree.recall(memo.shelf)
    for path in (path for path in paths if path not in known and not path.endswith(ENDINGS)):
        with suppress(Unavailable):
            key = digest("is a contract", tree.digest(path))
            if (answer := memo.recall(key, bool)) is None:
                todo[path] = key
            known[path] = bool(answer)
    tree.prefetch(todo)
    for path, key in todo.items():
        with suppress(Unavailable):
            known[path] = says_it_is_a_contract(tree.text(path))
            memo.remember(key, known[path])
    return [path for path in paths if path.endswith(ENDINGS) or known.get(path)]


def says_it_is_a_contract(text: str) -> bool:
    """The usual spelling counts even in a file that does not parse, so that a typo cannot switch a contract off."""
    if _KIND.search(text):
        return True
    if "DataContract" not in text:
        return False
    from downwind.contracts.read import ContractError, parse

    try:
        return bool(parse(text).get("kind") == "DataContract")
    except ContractError:
        return False
