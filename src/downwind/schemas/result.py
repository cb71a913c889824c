"""What a comparison of two schemas concludes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from downwind.model.errors import near_misses

Direction = Literal["backward", "forward"]
Verdict = Literal["compatible", "incompatible", "undecided"]


class SchemaError(ValueError):
    """A text is not a valid schema."""

    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line


@dataclass(frozen=True, slots=True)
class Problem:
    """One way in which a reader fails a writer. A `meaning` problem decodes, but as something else."""

    kind: Literal["incompatible", "undecided", "meaning"]
    #: The dotted path of the field. It is empty for the whole record.
    path: str
    reason: str
    #: For `incompatible`, a record that the writer may write and that the reader was seen to fail on.
    example: Any = None
    #: False for a caution, which leaves the verdict alone.
    blocks: bool = True
    #: `backward`: the new schema reads old data. `forward`: the old schema reads new data.
    direction: Direction = "backward"
    #: The earlier version that it concerns, when there is a history.
    version: str = ""
    #: What to do, where the usual advice would not fit.
    way_out: str = ""
    #: For a Protobuf field of which only the name is at fault, how that was spelt: in the file, and in JSON.
    was: tuple[str, ...] = ()
    #: The reader needs a field that the writer may leave out.
    lacking: bool = False


@dataclass(frozen=True, slots=True)
class Result:
    problems: tuple[Problem, ...] = ()

    @property
    def verdict(self) -> Verdict:
        kinds = {problem.kind for problem in self.problems if problem.blocks}
        if kinds - {"undecided"}:
            return "incompatible"
        return "undecided" if kinds else "compatible"


def nearest(word: str, known: Iterable[str]) -> str:
    """A clause to append to a reason, or nothing when no word is close."""
    return "".join(f"; the nearest is `{close}`" for close in near_misses(word, known, 1))


def inside(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name
