"""Prunes history. Facts, incidents, schemas, tokens and all that `status` or `check` rests on always stay."""

from datetime import datetime, timedelta

from downwind.store.database import Store, stamp
from downwind.store.evidence import EVIDENCE
from downwind.store.hub import HUB
from downwind.store.incidents import INCIDENTS, incidents
from downwind.store.runs import RUNS

# The log keeps who was given which right, and the last write of each kind, by which replicas notice a change.
_LOG = """delete from hub_log where at < ? and action not in ('create-token', 'revoke-token', 'set-owner')
          and id not in (select max(id) from hub_log group by action)"""
# Each object keeps its last run, and its last good one.
_RUNS = """delete from runs where at < ? and exists (
               select 1 from runs as later where later.contract = runs.contract and later.object = runs.object
               and later.at > runs.at and later.ok >= runs.ok)"""
# A failing check keeps its first failure, which says since when, and its last.
_RESULTS = """delete from results where at < ? and ok = 0
              and at > (select min(at) from results as own where own.subject = results.subject and own.ok = 0)
              and at < (select max(at) from results as own where own.subject = results.subject)"""
_DAYS = "delete from query_days where last < ? and query in (select id from queries where log = ?)"


def prune(store: Store, now: datetime, days: int, evidence_days: int) -> dict[str, int]:
    """How many rows went, of each kind. Nothing goes that is newer than what led up to an open incident."""
    with store.write(HUB, RUNS, EVIDENCE, INCIDENTS) as db:
        opened = [one.opened_at for one in incidents(store, only_open=True)]
        before = stamp(min([now, *opened]) - timedelta(days=days))
        gone = {
            "writes": db.run(_LOG, before),
            "commits": db.run("delete from hub_commits where at < ?", before),
            "runs": db.run(_RUNS, before),
            "results": db.run(_RESULTS, before),
            "deploys": db.run("delete from deploys where at < ?", before),
            "days of queries": 0,
        }
        # A query counts by how far it is from the end of its log, however long ago that stopped.
        for log, end in db.rows("select log, max(last) from queries join query_days on query = id group by log"):
            counted = min(datetime.fromisoformat(end), now) - timedelta(days=evidence_days)
            gone["days of queries"] += db.run(_DAYS, min(before, stamp(counted)), log)
        db.run("delete from queries where not exists (select 1 from query_days where query = id)")
    return {kind: count for kind, count in gone.items() if count}
