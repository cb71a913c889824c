"""A report in the formats that CI services read."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from urllib.parse import quote
from xml.etree import ElementTree

from downwind.fix.edits import Edit
from downwind.gate.rules import all_rules
from downwind.model.findings import Finding, Report
from downwind.model.place import BlindSpot, Place, Span
from downwind.model.version import __version__
from downwind.report import summary
from downwind.report.data import Json, dump
from downwind.report.terminal import printable

_BLIND_SPOT = "blind-spot"
_BLIND_SPOT_TEXT = "Downwind could not read or check this."
# GitHub shows this many annotations of each level from one step.
_MOST_ANNOTATIONS = 10
#: The edits that mend each finding, by its fingerprint.
Suggested = Mapping[str, tuple[Edit, ...]]


def _with_blind_spots(report: Report) -> list[Finding]:
    """These formats have nowhere else to say what was not checked."""
    blocking = set(report.blocking_blind_spots)

    def as_finding(spot: BlindSpot) -> Finding:
        message = f"Could not check{f' {spot.at}' if spot.at.foreign else ''}: {spot.reason}"
        at = Place(spot.at.repo, "downwind.toml", 1) if spot.at.foreign else spot.at
        return Finding(_BLIND_SPOT, "error" if spot in blocking else "note", message, "", spot.at.path, at, spot.reason)

    return [*report.findings, *map(as_finding, report.near_blind_spots)]


def _fingerprints(findings: list[Finding]) -> list[str]:
    """Services merge findings with equal fingerprints, so repeats get their own."""
    seen: Counter[str] = Counter()
    prints = []
    for finding in findings:
        own = finding.fingerprint
        prints.append(hashlib.sha256(f"{own}{seen[own]}".encode()).hexdigest()[:16] if seen[own] else own)
        seen[own] += 1
    return prints


def github_annotations(report: Report, edits: Suggested) -> str:
    """Causes come first, and readers take the annotations that are left."""
    findings = _with_blind_spots(report)
    notes = [(one.level, one.at, one.rule, summary.sentence(one)) for one in findings]
    for finding in findings:
        for at in (one.at for one in finding.readers if one.at != finding.at and not one.at.foreign):
            own = [one for one in _edits(finding, edits) if one.at.on(one.at.line) == at]
            changes = (
                f"Replace `{one.old}` with `{one.new}`" if one.old else f"Add `{one.new.strip()}`" for one in own
            )
            text = "\n".join([f"{finding.message} ({finding.at})", *changes])
            notes.append((finding.level, own[0].at if len(own) == 1 else at, finding.rule, text))
    lines = []
    counts: Counter[str] = Counter()
    for level, at, title, text in notes:
        counts[level] += 1
        if counts[level] <= _MOST_ANNOTATIONS:
            message = "%0A".join(printable(line).replace("%", "%25") for line in text.strip().split("\n"))
            columns = (
                f",col={at.column},endColumn={at.end_column}" if isinstance(at, Span) and at.line == at.end_line else ""
            )
            properties = f"file={_property(at.path)},line={at.line}{columns},title={_property(f'downwind {title}')}"
            lines.append(f"::{'notice' if level == 'note' else level} {properties}::{message}")
    return "\n".join([*lines, printable(summary.verdict(report))])


def _edits(finding: Finding, edits: Suggested) -> list[Edit]:
    return [one for one in edits.get(finding.fingerprint, ()) if not one.at.foreign]


def _property(text: str) -> str:
    return printable(text).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")


def sarif(report: Report, edits: Suggested) -> str:
    findings = _with_blind_spots(report)
    pages = {name: (rule.summary, rule.page) for name, rule in all_rules().items()}
    pages[_BLIND_SPOT] = _BLIND_SPOT_TEXT, _BLIND_SPOT_TEXT
    rules = [
        {
            "id": name,
            "shortDescription": {"text": short},
            "fullDescription": {"text": short},
            "help": {"text": page, "markdown": page},
        }
        for name, (short, page) in pages.items()
    ]
    results = [
        _sarif_result(one, mark) | _sarif_fixes(_edits(one, edits))
        for one, mark in zip(findings, _fingerprints(findings), strict=True)
    ]
    run: Json = {"tool": {"driver": {"name": "Downwind", "version": __version__, "rules": rules}}, "results": results}
    run |= {"columnKind": "unicodeCodePoints"}
    return dump({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _sarif_result(finding: Finding, fingerprint: str) -> Json:
    def location(at: Place, text: str) -> Json:
        region = {"startLine": at.line, "startColumn": 1, "endLine": at.line, "endColumn": 2}
        return {
            "physicalLocation": {"artifactLocation": {"uri": quote(at.path, errors="replace")}, "region": region},
            "message": _sarif_text(text),
        }

    cause = location(finding.at, finding.message)
    result = {
        "ruleId": finding.rule,
        "level": finding.level,
        "message": _sarif_text(summary.sentence(finding)),
        "locations": [cause],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    }
    flows = [[cause, location(one.at, f"read by {one.name}")] for one in finding.readers[:100] if not one.at.foreign]
    if flows:
        result["codeFlows"] = [
            {"threadFlows": [{"locations": [{"location": step} for step in flow]}]} for flow in flows
        ]
    return result


def _sarif_fixes(edits: list[Edit]) -> Json:
    files: dict[str, list[Json]] = {}
    for at, new in ((one.at, one.new) for one in edits):
        region = {"startLine": at.line, "startColumn": at.column, "endLine": at.end_line, "endColumn": at.end_column}
        files.setdefault(at.path, []).append({"deletedRegion": region, "insertedContent": {"text": new}})
    changes = [
        {"artifactLocation": {"uri": quote(path, errors="replace")}, "replacements": own} for path, own in files.items()
    ]
    described = {"text": "Move the readers to the new name, as `downwind fix` does."}
    return {"fixes": [{"description": described, "artifactChanges": changes}]} if changes else {}


def _sarif_text(text: str) -> Json:
    """Square brackets would make a link."""
    return {"text": re.sub(r"([\[\]])", r"\\\1", text.strip())}


def code_quality(report: Report) -> str:
    findings = _with_blind_spots(report)
    return dump([
        {
            "description": summary.sentence(finding, 5).strip().replace("\n", ". "),
            "check_name": finding.rule,
            "fingerprint": fingerprint,
            "severity": {"error": "critical", "warning": "minor", "note": "info"}[finding.level],
            "location": {"path": finding.at.path, "lines": {"begin": finding.at.line}},
        }
        for finding, fingerprint in zip(findings, _fingerprints(findings), strict=True)
    ])  # fmt: skip


def junit(report: Report) -> str:
    findings = _with_blind_spots(report)
    errors = sum(finding.level == "error" for finding in findings)
    counts = {
        "tests": str(len(findings) or 1),
        "failures": str(errors),
        "errors": "0",
        "skipped": str(len(findings) - errors),
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", {"name": "downwind", **counts})
    seen: Counter[str] = Counter()
    for finding in findings:
        name = _xml(
            f"{finding.rule}: {finding.asset}"
            + (f".{finding.field}" if finding.field and finding.rule != _BLIND_SPOT else "")
        )
        seen[name] += 1  # GitLab keeps only the first of two equal names
        attributes = {
            "name": name if seen[name] == 1 else f"{name} ({seen[name]})",
            "file": _xml(finding.at.path),
            "time": "0",
        }
        case = ElementTree.SubElement(suite, "testcase", {"classname": f"downwind.{finding.rule}", **attributes})
        outcome = ElementTree.SubElement(
            case, "failure" if finding.level == "error" else "skipped", message=_xml(finding.message)
        )
        outcome.text = "\n".join(map(_xml, f"{finding.at}\n{summary.sentence(finding, 200)}".split("\n")))
    if not findings:
        ElementTree.SubElement(suite, "testcase", classname="downwind", name="check", time="0")
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode")


def _xml(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
