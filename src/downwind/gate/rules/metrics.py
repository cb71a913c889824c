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

    It is a warning that shows the old and new logic, and the dashboards that use the metric. For a metric with
    `tier: 1` under its `meta` it is an error, and so is a change to a filter or expression upstream that moves its
    value. For other metrics, such a change is a `logic-changed` that names them.

    Formulas are compared in terms of source fields. So a rename, a condition that moves into a model, or a `case`
    that becomes a filter is no change. A cast that rounds, a division that starts or stops dropping its remainder,
    and a left join that repeats rows are changes. Where a column's type or key is not known, they only warn.

    ## The way out

    - If the meaning is new, add a metric with a new name.
    - Or raise `version` under its `meta`, which tells its users that the numbers have moved.
    - Or record the decision with `downwind waive`.
    """
    if change.before.layers:
        from downwind.gate.metrics.moved import moved_metrics

        yield from moved_metrics(change)


@rule()
def metric_broken(change: Change) -> Iterator[Finding]:
    """A metric uses a measure, metric or dimension that it cannot reach, or is made from itself.

    The same holds for a saved query, and for Cube's cubes and views. A column that goes from under a metric is a
    `field-removed` that names the metric.

    ## The way out

    Correct the name, or keep what it names. A dimension of another semantic model is reached through an entity that is
    `primary` or `unique` there, in two joins at most.
    """
    if change.after.layers:
        from downwind.gate.metrics.faults import broken, only_new

        for finding in only_new(change, broken):
            yield replace(finding, downstream=affected(change, [Ref(finding.asset)]))


@rule()
def metric_duplicated(change: Change) -> Iterator[Finding]:
    """Two metrics, measures or semantic models have one name.

    In one project it is an error, as it is to dbt, and the first definition is the one that is checked. Between two
    projects it is a warning.

    ## The way out

    Keep one definition. If they mean different things, give each its own name.
    """
    if change.after.layers:
        from downwind.gate.metrics.faults import duplicated, only_new

        yield from only_new(change, duplicated)


@rule()
def metric_undocumented(change: Change) -> Iterator[Finding]:
    """A metric has no owner or no description.

    Its owners are those of its dbt `group`, its `meta.owner`, or else CODEOWNERS. `check` reports a metric that is new
    or has lost either, and `metrics check` reports them all. Hidden metrics are left out.

    ## The way out

    Say in `description` what counts and what does not, and name an owner.
    """
    if change.after.layers:
        from downwind.gate.metrics.faults import only_new, undocumented

        yield from only_new(change, undocumented)


metric_rival = page(
    "metric-rival",
    """Other SQL computes the same aggregate of the same source fields as a metric. `metrics check` raises it.

    An exact copy will drift when the metric next changes. A near copy already has: it is shown with the clause that
    differs, and with both numbers if `--data` is given. Both are warnings; set `levels = { metric-rival = "error" }`
    to make them block.

    ## The way out

    Query the metric. If the difference is meant, define it as a metric with a name of its own, or waive it.
    """,
)


metric_test_failed = page(
    "metric-test-failed",
    """A metric does not give the number that one of its tests expects. `metrics check` raises it.

    A test is listed under `tests` in the metric's `meta`, with the rows that are `given` and what to `expect`. One
    that cannot run fails too.

    ## The way out

    Correct the definition. If its meaning is meant to change, change the test with it.
    """,
)
