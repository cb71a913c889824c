"""The relay's loop: claim a batch, send it, and delete what was acknowledged."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from downwind.emit.relay.metrics import Counts
from downwind.emit.relay.rows import Among, Hold, Outcome, Row, Sink, Stop
from downwind.emit.relay.source import OutboxTable, Unreachable
from downwind.emit.table import FORMAT, header_fault
from downwind.model.errors import DownwindError

#: A row is parked once it has failed this often, each time after the destination took other rows.
STRIKES = 8
_LONGEST_PAUSE, _LONGEST_HOLD = 10.0, 300.0
#: Fewer failures than this in a batch hold up nothing. Beyond that, they get one part in `_SHARE` of the time.
_MANY, _SHARE = 8, 8


@dataclass(frozen=True, slots=True)
class Settings:
    batch: int = 1000
    #: Seconds between looks at an empty outbox.
    interval: float = 0.1
    #: End when the outbox is empty, and give up when nothing has gone for `timeout` seconds.
    once: bool = False
    timeout: float = 10.0


def backoff(failures: int, longest: float) -> float:
    """Doubling, with jitter so that relays do not return all at once."""
    return min(0.1 * 2.0 ** min(failures, 20), longest) * random.uniform(0.5, 1)


class Turns:
    """Gives rows that fail in bulk a share of the time, so that they hold up no others.

    While all is well, a batch is the oldest rows that may go. Once one is mostly wasted, batches come from the keys
    that have not failed, and only now and then from those that have, until one of those gets through.
    """

    def __init__(self, settings: Settings) -> None:
        self._many = min(_MANY, settings.batch)
        self._longest = min(_LONGEST_PAUSE, settings.timeout / 8) if settings.once else _LONGEST_PAUSE
        self._retry_at: float | None = None
        self._last: Among = "all"
        #: Batches of retries in a row before which nothing had got through.
        self._in_vain = 0
        #: Something has got through since the last batch of retries, so the destination is up.
        self.is_up = False

    def next(self) -> Among:
        if self._retry_at is None:
            return "all"
        return "retries" if self._last == "fresh" and time.monotonic() >= self._retry_at else "fresh"

    def note(self, among: Among, delivered: int, wasted: int, seconds: float) -> None:
        """`wasted` counts the batch's rows that failed or were put off, and those behind them."""
        size, self._last = delivered + wasted, among
        is_poor = wasted >= self._many and wasted * _SHARE > size
        if among != "fresh" and is_poor:
            self._in_vain = 0 if self.is_up or delivered else self._in_vain + 1
            rest = (_SHARE - 1) * seconds * wasted / size
            self._retry_at = time.monotonic() + max(rest, backoff(self._in_vain, self._longest))
            self.is_up = False
        elif among != "fresh" and size:
            self._retry_at, self._in_vain = None, 0
        elif among == "retries":
            self._retry_at = time.monotonic() + backoff(2, self._longest)
        self.is_up |= delivered > 0


class Relay:
    def __init__(self, source: OutboxTable, sink: Sink, settings: Settings, say: Callable[[str], None]) -> None:
        self.counts, self.stop = Counts(), Stop()
        self._source, self._sink, self._settings, self._say = source, sink, settings, say
        self._turns = Turns(settings)
        #: For each failing row: its strikes, and how many rows had been delivered when it last failed.
        self._strikes: dict[int, tuple[int, int]] = {}
        #: For each subject of which nothing gets through: how many rows had been delivered when that began.
        self._failing: dict[str, int] = {}

    def run(self) -> None:
        settings, failures, moved = self._settings, 0, time.monotonic()
        while not self.stop.asked:
            among = self._turns.next()
            try:
                outcome, size, settled = self.step(among)
                # An empty batch proves little: the rows may be waiting, or in another relay's hands.
                done = not settled and (settings.once or not self.counts.up) and not self._source.has_work()
            except Unreachable as error:
                outcome, size, settled, done = Outcome(down=str(error)), 0, 0, False
            # Rows that have not been tried may lie behind these.
            is_reaching = among == "fresh" and size == settings.batch and not outcome.down
            if settled or is_reaching:
                moved = time.monotonic()
            elif settings.once and done:
                return
            elif settings.once and time.monotonic() - moved >= settings.timeout and not self.stop.asked:
                self._give_up(outcome.down)
            if outcome.down and not self.stop.asked:
                failures = 1 if settled else failures + 1
                pause = max(backoff(failures, _LONGEST_PAUSE), min(outcome.pause, _LONGEST_HOLD))
                self.counts.failures += 1
                self.counts.up = False
                self._say(f"{outcome.down} Trying again in {pause:.1f} s.")
                self.stop.sleep(min(pause, settings.timeout) if settings.once else pause)
                continue
            if not self.counts.up and (settled or done):
                self._say("Working again.")
                failures, self.counts.up = 0, True
            if not settled and not is_reaching and not (among != "fresh" and self._turns.next() == "fresh"):
                self.stop.sleep(min(settings.interval, 0.02) if settings.once else settings.interval)

    def _give_up(self, down: str) -> None:
        """Unless it is only another relay that we wait for."""
        if reason := down or next((one.reason for one in self._source.stuck() if not one.parked), ""):
            raise DownwindError(f"{reason} The events stay in the outbox; run the relay again when that is fixed.")

    def step(self, among: Among) -> tuple[Outcome, int, int]:
        """One batch, its size, and how many of its rows were delivered or parked."""
        started, outcome = time.monotonic(), Outcome()
        with self._source.claim(self._settings.batch, among) as rows:
            sound, unsound = _sift(rows)
            if rows:
                self._source.rehearse(rows)
            if sound:
                # Only a failure while the destination is up is a strike, so only then is it worth trying each row.
                outcome = self._sink.send(sound, self.stop, thorough=among == "retries" and self._turns.is_up)
            outcome.refused |= unsound
            delivered, holds = self._judge(rows, outcome)
            self._source.settle(delivered, [hold for _, hold in holds])
        parked = sum(hold.seconds is None for _, hold in holds)
        if not outcome.down:
            held = {row.key for row, _ in holds} - {None}
            behind = sum(row.key in held and row.seq not in outcome.acknowledged for row in rows) if held else 0
            self._turns.note(among, len(delivered), len(holds) + behind - len(held), time.monotonic() - started)
        if delivered:
            self.counts.add_delivered(len(delivered))
        self.counts.parked += parked
        self.counts.failures += sum(hold.was_tried for _, hold in holds) - parked
        self._tell(holds)
        self._tell_of_subjects(rows, outcome, among)
        return outcome, len(rows), len(delivered) + parked

    def _tell(self, holds: list[tuple[Row, Hold]]) -> None:
        """A line for each, or for all that fared alike where they are many."""
        alike: dict[tuple[str, str, bool], list[tuple[Row, Hold]]] = {}
        for row, hold in holds:
            alike.setdefault((row.subject, hold.error, hold.seconds is None), []).append((row, hold))
        for (subject, error, is_parked), own in alike.items():
            if len(own) >= _MANY:
                self._say(f"{len(own):,} events of {subject} are {'parked' if is_parked else 'tried later'}: {error}")
                continue
            for row, hold in own:
                fate = "is parked" if hold.seconds is None else f"is tried again in {hold.seconds:.1f} s"
                self._say(f"Event {row.id} of {subject} {fate}: {error}")

    def _tell_of_subjects(self, rows: list[Row], outcome: Outcome, among: Among) -> None:
        """It is an outage if nothing at all has got through since the failures began."""
        if not (outcome.failed or outcome.put_off or self._failing):
            return
        failing = {row.subject for row in rows if row.seq in outcome.failed or row.seq in outcome.put_off}
        working = {row.subject for row in rows if row.seq in outcome.acknowledged}
        began = dict.fromkeys(failing, self.counts.delivered - len(outcome.acknowledged)) | self._failing
        self._failing = {subject: count for subject, count in began.items() if subject not in working}
        if among != "retries" or not (failing := failing - working):
            return
        if min(self._failing[subject] for subject in failing) < self.counts.delivered:
            self._say(f"No event of {', '.join(sorted(failing))} gets through, though other subjects have.")
        elif not outcome.down:
            self.counts.up = False
            self._say(
                f"No event gets through to {self._sink.name}. This is treated as an outage, so the relay parks none."
            )

    def _judge(self, rows: list[Row], outcome: Outcome) -> tuple[list[int], list[tuple[Row, Hold]]]:
        """Within a key, nothing counts after the first row that did not arrive."""
        for seq in outcome.acknowledged & self._strikes.keys():
            del self._strikes[seq]
        if len(outcome.acknowledged) == len(rows):
            return [row.seq for row in rows], []
        delivered, holds, stopped = [], [], set()
        for row in rows:
            if row.key is not None and row.key in stopped:
                continue
            if row.seq in outcome.acknowledged:
                delivered.append(row.seq)
                continue
            stopped.add(row.key)
            if row.seq in outcome.refused:
                holds.append((row, Hold(row.seq, outcome.refused[row.seq], None)))
            elif row.seq in outcome.failed:
                holds.append((row, self._strike(row, outcome.failed[row.seq], len(outcome.acknowledged))))
            elif row.seq in outcome.put_off:
                holds.append(
                    (row, Hold(row.seq, outcome.put_off[row.seq], backoff(1, _LONGEST_PAUSE), was_tried=False))
                )
        return delivered, holds

    def _strike(self, row: Row, reason: str, just_delivered: int) -> Hold:
        """While nothing gets through, the fault is the destination's, however long that lasts."""
        delivered = self.counts.delivered + just_delivered
        strikes, before = self._strikes.pop(row.seq, (0, self.counts.delivered))
        strikes += delivered > before
        if strikes >= STRIKES:
            return Hold(row.seq, f"{reason} It failed {strikes} times while other events got through.", None)
        self._strikes[row.seq] = (strikes, delivered)
        longest = _LONGEST_HOLD if strikes else _LONGEST_PAUSE
        if self._settings.once:  # or the run would give up on a row that it is not even trying
            longest = min(longest, self._settings.timeout / 8)
        return Hold(row.seq, reason, backoff(row.attempts + 1, longest))


def _sift(rows: list[Row]) -> tuple[list[Row], dict[int, str]]:
    """Other programs write rows too. One that cannot be sent at all stops its key here."""
    sound, unsound, stopped = [], {}, set()
    for row in rows:
        if row.key is not None and row.key in stopped:
            continue
        if fault := _fault(row):
            unsound[row.seq] = f"It cannot be sent, because {fault}."
            stopped.add(row.key)
        else:
            sound.append(row)
    return sound, unsound


def _fault(row: Row) -> str:
    if row.format != FORMAT:
        return f"it has format {row.format} and this relay reads {FORMAT}; upgrade Downwind and replay it"
    try:
        "".join((row.id, row.subject, row.key or "", row.version, row.time, row.payload)).encode()
    except (UnicodeError, TypeError):
        return "a column holds something other than UTF-8 text"
    if row.header_text is None:
        return ""
    try:
        row.headers = msgspec.json.decode(row.header_text)
    except (ValueError, RecursionError):
        return "its headers are not JSON"
    return "" if row.headers is None else header_fault(row.headers)
