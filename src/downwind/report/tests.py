"""The result of a test on data, as JSON."""

from downwind.quality.run import Result
from downwind.report.data import Json, report_json
from downwind.store.database import stamp
from downwind.store.runs import Run


def result_json(result: Result) -> Json:
    report = report_json(result.report)
    for data, finding in zip(report["findings"], result.report.findings, strict=True):
        samples = [{"place": one.place, "row": one.row, "value": one.value} for one in finding.samples]
        data |= {"check": finding.check, "count": finding.count, "rate": finding.rate, "samples": samples}
    return report | {"runs": list(map(_run, result.runs)), "read": result.read, "notes": result.notes}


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
        "rows": run.rows,
        "bad_rows": run.bad_rows,
        "newest": run.newest and stamp(run.newest),
        "checks": checks,
    }
