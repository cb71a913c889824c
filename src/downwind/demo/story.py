"""Builds the shop as a git repository, and changes it scene by scene."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from downwind.model.errors import DownwindError
from downwind.workspace import git

OPENING = "A small shop is in {root}: a checkout service, its event, a loader, a dbt project and a nightly job."
CLOSING = (
    "The change is still in that working tree. Try:",
    "  downwind check -C {root} --format markdown",
    "  downwind trace revenue_by_channel.buyers -C {root}",
)


@dataclass(frozen=True, slots=True)
class Scene:
    narration: tuple[str, ...]
    act: Callable[[Path], None]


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


SCENES = (
    Scene(
        ("An engineer on checkout renames `user_id` to `account_id` in the event. Nothing would crash.",),
        lambda root: edit(root, "checkout/checkout/events.py", '"user_id":', '"account_id":'),
    ),
)
