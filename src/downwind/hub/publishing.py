"""The routes that take in facts, and hand them back."""

import gzip
from typing import Any

from starlette.responses import Response

from downwind.estate.links import template_for
from downwind.estate.repos import published
from downwind.gate.contracts.covers import is_produced
from downwind.hub import access, contracts, leaving, limits, order, world
from downwind.hub.refusal import Refusal
from downwind.hub.registry import owners
from downwind.hub.routes import Call, Routes
from downwind.hub.state import AREAS
from downwind.model.formats.evidence import RUN_TIME
from downwind.model.formats.facts_file import FORMAT, FactsFile
from downwind.model.formats.hub import SHORT, Receipt, published_at, read_extras
from downwind.model.memo import digest
from downwind.model.text import decode
from downwind.redact.facts import redacted_facts
from downwind.repo import clock
from downwind.sources.contracts.loading import load_published
from downwind.store import hub as kept
from downwind.store.hub import Publication
from downwind.store.registry import REGISTRY

route = Routes("Publishing")


def own_repo(call: Call) -> str:
    repo = call.path["repo"]
    if not limits.is_name(repo) or ":" in repo or repo in (world.HOME, RUN_TIME):
        raise Refusal(422, f"A repository cannot be called `{repo[:80]}`.")
    access.require_repo(call.who, repo)
    return repo


@route("PUT /api/v1/repos/{repo}/facts", "publish", query="replaces", body=FactsFile, size=limits.LARGE, lane="graph")
def put_facts(call: Call) -> Receipt:
    """Replace a repository's facts, and register its contracts, in one transaction.

    Facts of an older commit than the hub's are refused with 40910, unless `replaces` names the hub's commit.
    """
    # As UTF-8, since it will lie inside other JSON.
    repo, now, data = own_repo(call), clock.now(), decode(call.body).encode()
    try:
        other = published(repo, data := redacted_facts(data))
        # Facts that cannot be linked would spoil every other repository's check.
        linked = world.link([other], call.hub.settings, None)
        linked.estate.graph.assets()
    except (ValueError, LookupError, TypeError) as error:
        raise Refusal(422, f"These facts cannot be used, because {error}.") from None
    assert other.facts
    facts = other.facts.file
    if facts.repo != repo:
        raise Refusal(422, f"These are the facts of `{facts.repo[:80]}`, and not of `{repo}`.")
    if (moment := published_at(facts)) is None:
        raise Refusal(422, "These facts have no `published_at`, so nobody could tell when they are stale.")
    counts, extras = (len(facts.assets), len(facts.edges), len(facts.blind_spots)), read_extras(data)
    about = Publication(
        repo,
        facts.commit,
        min(moment, now),
        call.who.name,
        digest(data),
        *counts,
        template_for(extras.remote),
        committed_at=extras.history.committed_at if extras.history else None,
    )
    ancestors = extras.history.ancestors if extras.history else ()
    promised = load_published(other.contracts, repo, linked.workspace.memo)
    offers, zipped = list(contracts.candidates(promised, facts)), gzip.compress(data, 5)
    # Linking every repository is slow, so it is done only for a new subject, and before the lock is taken.
    with call.store.read(REGISTRY) as db:
        unowned = [one.subject for one in offers if not owners.owner_of(db, one.subject)]
    rivals = {
        subject: call.hub.makers(subject, repo)
        for subject in unowned
        if not is_produced(linked.estate.graph, f"kafka:{owners.topic_of(subject)}")
    }
    with call.store.write(*AREAS):
        had = next((one for one in kept.publications(call.store) if one.repo == repo), None)
        if had:
            order.refuse_to_replace(call.store, had, about, ancestors, call.query.get("replaces", ""))
        earlier = had.commit[:SHORT] if had else ""
        kept.keep_facts(call.store, about, zipped)
        kept.keep_commits(call.store, repo, (earlier, facts.commit[:SHORT], *ancestors), now)
        kept.keep_contracts(call.store, repo, {one.id or one.path for one in promised})
        leap = f", which is not known to follow {earlier}" * (earlier not in ("", facts.commit[:SHORT], *ancestors))
        call.log("publish", repo, f"commit {facts.commit[:40] or 'unknown'}{leap}")
        return contracts.register_all(call.store, repo, offers, call.who, lambda subject, _: rivals.get(subject, []))


@route("GET /api/v1/repos/{repo}/facts")
def get_facts(call: Call) -> Response:
    """One repository's facts file."""
    if (zipped := kept.zipped_facts(call.store, call.path["repo"])) is None:
        raise Refusal(404, f"No repository called `{call.path['repo']}` has published here.")
    if (shown := redacted_facts(data := gzip.decompress(zipped))) is not data:
        zipped = gzip.compress(shown, 5, mtime=0)
    return zipped_response(call, digest(zipped), zipped)


@route("DELETE /api/v1/repos/{repo}/facts", "admin", lane="graph")
def delete_facts(call: Call) -> dict[str, Any]:
    """Forget a repository that is gone. Its failures and jobs go, its incidents are closed, and its subjects stay."""
    linked = call.hub.world()
    with call.store.write(*AREAS):
        if not kept.forget_facts(call.store, repo := call.path["repo"]):
            raise Refusal(404, f"No repository called `{repo}` has published here.")
        leaving.retire(call, linked, repo)
        call.log("forget", repo)
    return {"format": FORMAT, "repo": repo}


@route("GET /api/v1/facts", lane="graph")
def all_facts(call: Call) -> Response:
    """The facts of every repository, as `check` reads them."""
    return zipped_response(call, *call.hub.snapshot())


def zipped_response(call: Call, key: str, zipped: bytes) -> Response:
    headers = {"ETag": f'W/"{key}"', "Vary": "Accept-Encoding"}
    if key in call.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if "gzip" in call.headers.get("accept-encoding", ""):
        return Response(zipped, headers=headers | {"Content-Encoding": "gzip"}, media_type="application/json")
    return Response(gzip.decompress(zipped), headers=headers, media_type="application/json")
