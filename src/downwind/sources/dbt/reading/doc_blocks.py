"""The `{% docs %}` blocks of a project's Markdown, which a description calls with `doc()`."""

import re
from collections.abc import Iterable

#: Its group is the block's name, without the package.
DOC_CALL = re.compile(r"""\{\{-?\s*doc\((?:[^(),]*,)?\s*["']([^"']+)["']\s*\)\s*-?\}\}""")
_BLOCK = re.compile(r"\{%-?\s*docs\s+(\w+)\s*-?%\}(.*?)\{%-?\s*enddocs", re.DOTALL)


def doc_blocks(pages: Iterable[str]) -> dict[str, str]:
    return {name: words.strip() for page in pages for name, words in _BLOCK.findall(page)}
