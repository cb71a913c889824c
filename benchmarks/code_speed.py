"""Measures a cold scan and a warm check of a project, in CPU time, against bare tree-sitter parsing.

Usage: python benchmarks/code_speed.py CHECKOUT [FILE_TO_EDIT]

It works on a clone of CHECKOUT's commit. The edit adds a line at the top of the file, by default the median in size.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tree_sitter
import tree_sitter_c_sharp
import tree_sitter_go
import tree_sitter_java
import tree_sitter_kotlin
import tree_sitter_php
import tree_sitter_python
import tree_sitter_ruby
import tree_sitter_typescript
from measure import DOWNWIND, run

GRAMMARS = {
    ".py": tree_sitter_python.language,
    ".cs": tree_sitter_c_sharp.language,
    ".go": tree_sitter_go.language,
    ".kt": tree_sitter_kotlin.language,
    ".rb": tree_sitter_ruby.language,
    ".php": tree_sitter_php.language_php,
    ".java": tree_sitter_java.language,
    ".ts": tree_sitter_typescript.language_typescript,
    **dict.fromkeys((".tsx", ".js", ".jsx"), tree_sitter_typescript.language_tsx),
}


def main(checkout: str, edited: str = "") -> None:
    os.environ.setdefault("DOWNWIND_JOBS", "1")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "-q", "--shared", checkout, folder], check=True, stderr=subprocess.DEVNULL)
        files = [path for path in Path(folder).rglob("*") if path.suffix in GRAMMARS and path.is_file()]
        files.sort(key=lambda path: (path.stat().st_size, path))
        parsers = {ending: tree_sitter.Parser(tree_sitter.Language(make())) for ending, make in GRAMMARS.items()}
        start = time.process_time()
        for path in files:
            parsers[path.suffix].parse(path.read_bytes())
        bare = time.process_time() - start
        cold = run(*DOWNWIND, "scan", "-C", folder)
        check = [*DOWNWIND, "check", "-C", folder, "--base", "HEAD"]
        run(*check)
        source = [
            path for path in files if not any(word in str(path.relative_to(folder)) for word in ("test", "migrations"))
        ]
        target = Path(folder, edited) if edited else source[len(source) // 2]
        target.write_text(("EDITED = 1\n" if target.suffix in (".py", ".rb") else "// edited\n") + target.read_text())
        warm = run(*check, exits=(0, 1)).cpu
        print(f"bare parsing of {len(files)} files: {bare:.1f} s")
        print(f"cold scan: {cold.cpu:.1f} s, {cold.cpu / bare:.1f} times that, in {cold.megabytes:.0f} MB")
        print(f"warm check after editing {target.relative_to(folder)}: {warm:.1f} s, {warm / cold.cpu:.0%} of the scan")


if __name__ == "__main__":
    main(*sys.argv[1:])
