"""Counts and times requests, for Prometheus."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import accumulate

_BOUNDS = (0.005, 0.025, 0.1, 0.5, 2.5, 10.0)
Sample = tuple[Mapping[str, object], float]


def family(name: str, kind: str, about: str, samples: Iterable[Sample]) -> str:
    return f"# HELP downwind_hub_{name} {about}\n# TYPE downwind_hub_{name} {kind}\n" + _lines(name, samples)


def _lines(name: str, samples: Iterable[Sample]) -> str:
    return "".join(f"downwind_hub_{name}{_labels(labels)} {value + 0}\n" for labels, value in samples)


def _labels(labels: Mapping[str, object]) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})
    pairs = ",".join(f'{key}="{str(value).translate(escapes)}"' for key, value in labels.items())
    return f"{{{pairs}}}" if pairs else ""


class Meters:
    """A route is named by its pattern, so that no request can add a series. Only the event loop counts."""

    def __init__(self) -> None:
        self._requests: Counter[tuple[str, str, int]] = Counter()
        self._buckets = [0] * (len(_BOUNDS) + 1)
        self._seconds = 0.0

    def count(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests[method, route, status] += 1
        self._buckets[bisect_left(_BOUNDS, seconds)] += 1
        self._seconds += seconds

    def text(self) -> str:
        names = ("method", "route", "status")
        requests = [(dict(zip(names, key, strict=True)), n) for key, n in sorted(self._requests.copy().items())]
        totals = list(accumulate(self._buckets))
        buckets = [({"le": bound}, total) for bound, total in zip((*_BOUNDS, "+Inf"), totals, strict=True)]
        return (
            family("requests_total", "counter", "Requests that this replica has answered.", requests)
            + family("request_seconds", "histogram", "How long they took.", ())
            + _lines("request_seconds_bucket", buckets)
            + _lines("request_seconds_sum", [({}, self._seconds)])
            + _lines("request_seconds_count", [({}, totals[-1])])
        )
