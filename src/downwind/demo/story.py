"""Builds the shop as a git repository, and changes it scene by scene."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from downwind.model.errors import DownwindError
from downwind.repo import git

OPENING = "A small shop is in {root}: services in Python, TypeScript and Go, a dbt project and a nightly job."
CLOSING = (
    "That history is on the branch `safe-rename`. The working tree is back at the first rename. Try:",
    "  downwind check -C {root} --format markdown",
    "  downwind fix -C {root}",
    "  downwind trace revenue_by_channel.buyers -C {root}",
    "  downwind impact cart.abandoned.email -C {root}",
)
CHECK = ("check", "--base", "HEAD")
_EVENTS = "checkout/checkout/events.py"
_CONTRACT = "checkout/checkout_completed.odcs.yaml"
_READERS = ("warehouse/models/staging/stg_checkouts.sql", "finance/nightly_reconciliation.sql")
_OLD_KEY = '        "user_id": order.account_id,\n'
_NEW_KEY = '        "account_id": order.account_id,\n'


@dataclass(frozen=True, slots=True)
class Scene:
    narration: tuple[str, ...]
    act: Callable[[Path], None]
    #: The commands that are run after it.
    commands: tuple[tuple[str, ...], ...] = (CHECK,)
    #: How many days after the start it is.
    day: int = 0


def build(directory: str, folder: str | None) -> Path:
    root = Path(directory, folder).resolve() if folder else Path(tempfile.mkdtemp(prefix="downwind-")) / "shop"
    try:
        if root.exists() and any(root.iterdir()):
            raise DownwindError(f"{root} is not empty. Give the demo a new or empty folder.")
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(
            Path(__file__).parent / "shop", root, ignore=ignored, copy_function=shutil.copyfile, dirs_exist_ok=True
        )
    except OSError as error:
        raise DownwindError(f"The demo cannot be written to {root}: {error.strerror}.") from None
    git.require(root, "init", "--quiet", "--template=")
    git.require(root, "symbolic-ref", "HEAD", "refs/heads/main")
    commit(root, "Open the shop")
    return root


def commit(root: Path, message: str) -> None:
    settings = (
        "user.name=Downwind demo",
        "user.email=demo@example.com",
        "commit.gpgsign=false",
        "core.hooksPath=/dev/null",
    )
    git.require(root, "add", "--all", "--force", "--", ".", ":!.downwind")
    git.require(root, *(word for setting in settings for word in ("-c", setting)), "commit", "--quiet", "-m", message)


def edit(root: Path, path: str, old: str, new: str) -> None:
    file = root / path
    file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def rename(root: Path) -> None:
    edit(root, _EVENTS, _OLD_KEY, _NEW_KEY)


def _ship_both(root: Path) -> None:
    git.require(root, "checkout", "--quiet", "--force", "-b", "safe-rename")
    shutil.copyfile(Path(__file__).parent / "checkout_completed.yaml", root / _CONTRACT)
    commit(root, "Put checkout.completed under contract")
    edit(root, _EVENTS, _OLD_KEY, _OLD_KEY + _NEW_KEY)


def _remove_after_the_readers(root: Path) -> None:
    commit(root, "Send account_id, and deprecate user_id")
    for path in _READERS:
        edit(root, path, "payload->>'user_id'", "coalesce(payload->>'account_id', payload->>'user_id')")
    commit(root, "Read account_id")
    edit(root, _EVENTS, _OLD_KEY, "")
    text = (root / _CONTRACT).read_text(encoding="utf-8")
    edit(root, _CONTRACT, text[text.index("      - name: user_id") : text.index("      - name: account_id")], "")


def rewind(root: Path) -> None:
    commit(root, "Remove user_id")
    git.require(root, "checkout", "--quiet", "main")
    rename(root)


SCENES = (
    Scene(
        ("An engineer on checkout renames `user_id` to `account_id` in the event. Nothing would crash.",),
        rename,
        (("check",),),
    ),
    Scene(
        ("The teams put the event under contract. Checkout sends both names, and gives two weeks of notice.",),
        _ship_both,
        (("deprecate", "checkout.completed.user_id", "--replaced-by", "account_id"), CHECK),
    ),
    Scene(
        ("A week later both readers have moved, and checkout removes `user_id` from the code and the contract.",),
        _remove_after_the_readers,
        day=7,
    ),
    Scene(("Another week later the date has come, and the same change passes.",), lambda _root: None, day=14),
)
