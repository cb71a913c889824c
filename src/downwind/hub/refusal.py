"""The hub's answer to a request that it will not carry out."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from downwind.store.database import Transaction


class Refusal(Exception):
    """The HTTP status is the first three digits of the code, as in Confluent's registry."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code

    @property
    def status(self) -> int:
        return int(str(self.code)[:3])


@contextmanager
def reading(transaction: AbstractContextManager[Transaction]) -> Iterator[Transaction]:
    """A refusal ends a read in good order. The store drops a connection that an exception passes through."""
    with transaction as db:
        try:
            yield db
            return
        except Refusal as error:
            refusal = error
    raise refusal
