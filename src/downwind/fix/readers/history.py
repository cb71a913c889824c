"""A migration that has been merged has run somewhere, and is never edited."""

import re

from downwind.fix.draft import Draft
from downwind.fix.edits import Unsure
from downwind.model.place import Place
from downwind.sql.replay.migrations import is_flyway, migration_step, step_in_code

_DDL = re.compile(r"\b(?:create|alter)\s+table\b", re.IGNORECASE)
_TOOL = re.compile(
    r"\bmigrations\.Migration\b|^down_revision\b|<\s*ActiveRecord::Migration\b"
    r"|\bIlluminate\\Database\\Migrations\\Migration\b",
    re.MULTILINE,
)


def is_migration(draft: Draft, at: Place) -> bool:
    """Numbered files that make no table are scripts, which are run again."""
    if not at.path.lower().endswith(".sql"):
        return bool(_TOOL.search(draft.text(at)))
    tree, step = draft.tree(at), migration_step(at.path)
    steps = (
        path for path in tree.ending(".sql") if step and (own := migration_step(path)) and own.folder == step.folder
    )
    return any(_DDL.search("\n".join(tree.lines(path))) for path in steps)


def refuse_history(draft: Draft, at: Place, *, in_sql: bool = False) -> None:
    """One that is compiled must move with the models that it uses, but the SQL in it stays."""
    is_step = in_sql and (step_in_code(at.path) or is_flyway(at.path))
    if (is_step or is_migration(draft, at)) and (at.foreign or draft.base is None or at.path in draft.base):
        raise Unsure("it is in a migration that has run: define it again in a new one")
