"""One migration, and how Rails and Laravel spell it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from textwrap import indent

from downwind.repo import clock


@dataclass(frozen=True, slots=True)
class Step:
    #: In a few words.
    title: str
    up: Sequence[str]
    #: None where it cannot be undone.
    down: Sequence[str] | None = None
    #: What Django and Alembic do in place of the SQL, where they have operations of their own.
    django: Sequence[str] = ()
    alembic: Sequence[str] = ()
    #: The table, and a column's old and new name, if that is all that it does.
    renames: tuple[str, ...] = ()


def for_rails(step: Step, slug: str, earlier: dict[str, str]) -> dict[str, str]:
    """`earlier` are the migrations so far, by their paths, the last one last."""
    last = max(earlier)
    version = re.findall(r"ActiveRecord::Migration(\[[\d.]+\])?", earlier[last])[-1]
    if step.renames:
        body = "def change\n  rename_column :{}, :{}, :{}\nend".format(*step.renames)
    else:
        up, down = (
            "\n".join(f"execute <<~'SQL'\n{indent(one, '  ')}\nSQL" for one in some)
            for some in (step.up, step.down or ())
        )
        down = down or "raise ActiveRecord::IrreversibleMigration"
        body = f"def up\n{indent(up, '  ')}\nend\n\ndef down\n{indent(down, '  ')}\nend"
    name = "".join(map(str.capitalize, slug.split("_")))
    path = f"{last.rpartition('/')[0]}/{_after(earlier)}_{slug}.rb"
    return {path: f"class {name} < ActiveRecord::Migration{version}\n{indent(body, '  ')}\nend\n"}


def for_laravel(step: Step, slug: str, earlier: dict[str, str]) -> dict[str, str]:
    if step.renames:
        table, old, new = step.renames
        call = "Schema::table('{}', fn (Blueprint $table) => $table->renameColumn('{}', '{}'));"
        up, down = call.format(table, old, new), call.format(table, new, old)
        used: tuple[str, ...] = ("Database\\Schema\\Blueprint", "Support\\Facades\\Schema")
    else:
        up, down = (
            "\n".join(f"DB::unprepared(<<<'SQL'\n{one}\nSQL);" for one in some) for some in (step.up, step.down or ())
        )
        down, used = (
            down or "throw new RuntimeException('This migration cannot be undone.');",
            ("Support\\Facades\\DB",),
        )
    uses = "".join(f"use Illuminate\\{one};\n" for one in ("Database\\Migrations\\Migration", *used))
    methods = (
        f"public function {name}(): void\n{{\n{indent(body, '    ')}\n}}" for name, body in (("up", up), ("down", down))
    )
    body = indent("\n\n".join(methods), "    ")
    number = _after(earlier).zfill(14)
    path = f"{max(earlier).rpartition('/')[0]}/{number[:4]}_{number[4:6]}_{number[6:8]}_{number[8:]}_{slug}.php"
    return {path: f"<?php\n\n{uses}\nreturn new class extends Migration\n{{\n{body}\n}};\n"}


def _after(paths: Iterable[str]) -> str:
    """The time, or one more than the last number if that is later."""
    numbers = (re.sub(r"\D", "", re.split("[A-Za-z]", path.rpartition("/")[2])[0]) for path in paths)
    return str(max(int(f"{clock.now():%Y%m%d%H%M%S}"), *(int(one[:14] or 0) + 1 for one in numbers)))
