"""The result of a test on data, as JSON."""

from downwind.quality.estate import Tested
from downwind.report.data import Json, blind_spots, report_json
from downwind.store.database import stamp
from downwind.store.runs import Run


def tested_json(tested: Tested) -> Json:
    report = report_json(tested.report)
    for data, finding in zip(report["findings"], tested.report.findings, strict=True):
        samples = [{"place": one.place, "row": one.row, "value": one.value} for one in finding.samples]
        data |= {"check": finding.check, "count": finding.count, "rate": finding.rate, "samples": samples}
    return report | {
        "runs": [_run(run) for one in tested.results for run in one.runs],
        "read": list(dict.fromkeys(name for one in tested.results for name in one.read)),
        "notes": tested.notes,
        "untested": blind_spots(tested.errors),
    }


def _run(run: Run) -> Json:
    checks = [
        {"check": one.check, "field": one.field or None, "clause": one.clause, "verdict": one.verdict}
        for one in run.outcomes
    ]
    return {
        "contract": run.contract,
        "version": run.version,
        "object": run.object,
        "at": stamp(run.at),
        "ok": run.ok,
        "filter": run.filter or None,
        "rows": run.rows,
        "bad_rows": run.bad_rows,
        "newest": run.newest and stamp(run.newest),
        "checks": checks,
    }
