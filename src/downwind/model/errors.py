"""The one error that means "could not run"."""

import os
from collections.abc import Iterable


class DownwindError(Exception):
    """Downwind could not run. The message is a sentence with the fix, and the command exits 2."""


class PastLimit(Exception):
    """Input is past one of our limits. The message is the reason for its blind spot."""


def our_fault(error: Exception) -> str:
    """The reason for a blind spot where Downwind itself failed on one piece, so that the rest is still checked."""
    if isinstance(error, PastLimit):
        return str(error)
    if os.environ.get("DOWNWIND_DEBUG") and not isinstance(error, RecursionError | MemoryError):
        raise error
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, MemoryError):
        return "there is not enough memory to read it"
    return (
        f"Downwind itself failed here ({type(error).__name__}); set DOWNWIND_DEBUG=1 to see where, and please report it"
    )


def near_misses(word: str, known: Iterable[str], limit: int = 3) -> list[str]:
    """The known words that `word` may be a misspelling of, closest first."""
    from difflib import get_close_matches

    return get_close_matches(word, sorted(set(known)), n=limit, cutoff=0.6)


def did_you_mean(word: str, known: Iterable[str], question: str = "Did you mean") -> str:
    """A sentence to append to a message, or nothing when no word is close."""
    close = near_misses(word, known)
    return f" {question} {' or '.join(f'`{name}`' for name in close)}?" if close else ""
