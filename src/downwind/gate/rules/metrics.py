"""Metrics that break, move, lose their owner or are defined twice."""

from collections.abc import Iterator

from msgspec.structs import replace

from downwind.gate.change import Change
from downwind.gate.rule import Outcome, affected, page, rule
from downwind.model.assets import Ref
from downwind.model.findings import Finding


@rule()
def metric_changed(change: Change) -> Iterator[Outcome]:
    """A metric keeps its name but is computed differently, or is removed.

    This is a warning that shows the old and new logic, and the dashboards that use the metric. If the metric has
    `tier: 1` under its `meta`, it is an error, and so is any upstream change to a filter or expression that affects its
    value. For other metrics, such an upstream change is reported as `logic-changed`.

    Formulas are compared in terms of their source columns. So a rename, a condition that moves into a model, or a
    `case` that becomes a filter does not count as a change. A cast that rounds, a division that starts or stops
    dropping its remainder, and a left join that repeats rows do count. If a column's type or key is unknown, those are
    only warnings.

    ## How to fix it

    - If the meaning is new, add a metric with a new name.
    - Or raise `version` under its `meta`, which tells its users that the numbers have changed.
    - Or record the decision with `downwind waive`.
    """
    if change.before.layers:
        from downwind.gate.metrics.moved import moved_metrics

        yield from moved_metrics(change)


@rule()
def metric_broken(change: Change) -> Iterator[Finding]:
    """A metric uses a measure, metric or dimension that it cannot reach, or depends on itself.

    The same applies to saved queries, and to Cube's cubes and views. Removing a column that a metric uses is reported
    as `field-removed` instead.

    ## How to fix it

    Correct the name, or keep what it refers to. To reach a dimension of another semantic model, a metric needs an
    entity that is `primary` or `unique` there, and at most two joins.
    """
    if change.after.layers:
        from downwind.gate.metrics.faults import broken, only_new

        for finding in only_new(change, broken):
            yield replace(finding, downstream=affected(change, [Ref(finding.asset)]))


@rule()
def metric_duplicated(change: Change) -> Iterator[Finding]:
    """Two metrics, measures or semantic models have the same name.

    Within one project this is an error, as it is in dbt, and only the first definition is checked. Between two projects
    it is a warning.

    ## How to fix it

    Keep one definition. If they mean different things, give each its own name.
    """
    if change.after.layers:
        from downwind.gate.metrics.faults import duplicated, only_new

        yield from only_new(change, duplicated)


@rule()
def metric_undocumented(change: Change) -> Iterator[Finding]:
    """A metric has no owner or no description.

    Its owners come from its dbt `group`, its `meta.owner`, or else CODEOWNERS. `check` reports a metric that is new or
    has just lost one of the two, and `metrics check` reports all of them. Hidden metrics are not reported.

    ## How to fix it

    Name an owner, and say in `description` what the metric counts and what it leaves out.
    """
    if change.after.layers:
        from downwind.gate.metrics.faults import only_new, undocumented

        yield from only_new(change, undocumented)


metric_rival = page(
    "metric-rival",
    """Some SQL computes the same aggregate of the same columns as a metric. `metrics check` reports this.

    An exact copy will disagree with the metric as soon as either changes. A near copy disagrees already, and is shown
    with the clause that differs. With `--data`, you also see both numbers. Both kinds are warnings. To make them
    errors, set `levels = { metric-rival = "error" }`.

    ## How to fix it

    Query the metric instead. If the difference is intended, define a separate metric for it, or waive the finding.
    """,
)


metric_test_failed = page(
    "metric-test-failed",
    """A metric does not give the number that one of its tests expects. `metrics check` reports this.

    Tests are listed under `tests` in the metric's `meta`, each with the rows that are `given` and what to `expect`. A
    test that cannot be run fails too.

    ## How to fix it

    Correct the definition. If you meant to change the metric, update the test too.
    """,
)
