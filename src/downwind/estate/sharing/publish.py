"""Hands this repository's facts, test results and incidents to others."""

import os
import re
from functools import partial
from pathlib import Path
from urllib.parse import quote

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from downwind.contracts import WAIVERS
from downwind.estate.classes import masks_of
from downwind.estate.contract_versions import versions_of
from downwind.estate.sharing.publishable import Checkout
from downwind.estate.workspace import Workspace
from downwind.model.assets import walk_fields
from downwind.model.errors import DownwindError
from downwind.model.formats.facts_file import FORMAT, ROWS_OF_DATA, FactsFile
from downwind.model.formats.hub import OLDER, SHORT, ContractFile, Extras, Kept, Limit, Receipt, older
from downwind.model.place import Place
from downwind.redact.contracts import shared_contract
from downwind.repo import clock, git
from downwind.repo.files import read_file, write_file
from downwind.repo.layout import Layout
from downwind.sources.contracts.files import contract_paths
from downwind.sources.contracts.loading import load_contracts
from downwind.sources.published.facts import as_facts

_RUNS_AT_A_TIME = 500


class Sent(Struct, frozen=True):
    where: str
    to_hub: bool
    counts: dict[str, int]
    blind_spots: int = 0
    #: The subject of each contract, with its version.
    subjects: dict[str, int] = {}
    warnings: list[str] = []
    #: The subjects that are another repository's.
    contested: list[str] = []


class _Held(Struct):
    repo: str
    commit: str


class _Listed(Struct):
    repos: list[_Held]


def publish(
    workspace: Workspace,
    destination: str,
    directory: str,
    *,
    code: bool = False,
    branch: str | None = None,
    force: bool = False,
) -> Sent:
    """What other repositories define is left out, so that whoever reads the facts binds them to today's."""
    to_hub = "://" in destination
    # Neither was meant for a file's name, and a file that nobody reads would be a silent pass.
    if not to_hub and (
        re.match(r"[\w.-]{2,}:\d+(?:/|$)", destination) or destination == os.environ.get("DOWNWIND_HUB")
    ):
        raise DownwindError(f"`{destination}` is not a URL. A hub's URL begins with https:// or http://.")
    if not to_hub and (branch or force):
        raise DownwindError("`--branch` and `--force` are for a hub. A file takes any working tree.")
    checkout = Checkout(workspace.root, branch) if to_hub and workspace.in_git else None
    if checkout and checkout.commit:
        checkout.refuse_another_branch()
    facts, extras = _facts(workspace, code), _extras(workspace, to_hub=to_hub)
    if checkout:
        checkout.refuse_edits(_paths(facts) | {one.path for one in extras.contracts})
        extras = replace(extras, history=checkout.history if checkout.commit else None)
    body = msgspec.json.encode(msgspec.to_builtins(facts) | msgspec.to_builtins(extras)) + b"\n"
    counts = {"assets": len(facts.assets), "edges": len(facts.edges)}
    if to_hub:
        got = _sent(workspace, destination, body, checkout if checkout and checkout.commit else None, force=force)
        return Sent(destination, True, counts, len(facts.blind_spots), got.subjects, got.warnings, got.contested)
    path = Path(directory, destination)
    if path.is_dir() or destination.endswith(("/", os.sep)):
        path /= f"{workspace.repo}.facts.json"
    if path.is_file() and not _may_replace(path):
        raise DownwindError(f"{destination} already exists, and is not a facts file. Choose another name.")
    write_file(path, body)
    return Sent(str(path), False, counts, len(facts.blind_spots))


def _sent(workspace: Workspace, destination: str, body: bytes, checkout: Checkout | None, *, force: bool) -> Receipt:
    """The hub orders facts by their commits. Where those do not settle it, as after a force-push, `origin` is asked."""
    from downwind.repo import hub_client

    url = _address(workspace, destination, "facts")
    listed = hub_client.send("GET", f"{destination.rstrip('/')}/api/v1/repos", None, _Listed).repos
    had = next((one.commit for one in listed if one.repo == workspace.repo), "")
    # Read before `origin` is asked, so that what arrives in between is not displaced.
    insisting = f"{url}?replaces={quote(had, safe='')}"
    if force or not checkout:
        return hub_client.send("PUT", insisting if force else url, body, Receipt)
    if had not in ("", checkout.commit) and had[:SHORT] not in checkout.history.ancestors:
        if checkout.origins_commit == checkout.commit:
            url = insisting
        elif checkout.origins_commit == had or checkout.comes_before(had):
            raise DownwindError(older(workspace.repo, had, checkout.commit))
    try:
        return hub_client.send("PUT", url, body, Receipt)
    except hub_client.Refused as refusal:
        if refusal.code != OLDER or checkout.origins_commit != checkout.commit:
            raise
    return hub_client.send("PUT", insisting, body, Receipt)


def _paths(facts: FactsFile) -> set[str]:
    places = [one.at for some in (facts.assets, facts.edges, facts.writes, facts.uses) for one in some]
    places += (field.at for asset in facts.assets for field in asset.fields)
    return {path for path, _ in (*places, *(at for at, _ in facts.blind_spots))}


def _may_replace(path: Path) -> bool:
    """Facts that are damaged or cut short still begin as facts do. An empty placeholder loses nothing."""
    start = read_file(path)[:200]
    return start.strip() in ("", "{}") or bool(re.match(r'\s*\{\s*"format"\s*:\s*\d+\s*,\s*"repo"', start))


def _facts(workspace: Workspace, code: bool) -> FactsFile:
    commit = git.head(workspace.root) if workspace.in_git else None
    copies = [(copy.source, copy.target) for copy in workspace.config.copies]
    header = FactsFile(FORMAT, workspace.repo, commit or "", clock.now().isoformat(timespec="seconds"), copies=copies)
    graph = workspace.scan(alone=True)
    citing, head = workspace.citing, workspace.head
    facts = as_facts(graph, header, partial(citing.abroad, head))
    facts.blind_spots = [(at, citing.reason(head, Place(workspace.repo, *at), why)) for at, why in facts.blind_spots]
    facts.redacted = True
    if code:
        places = {edge.at for edge in graph.edges()} | {asset.at for asset in graph.assets()}
        places |= {field.at for asset in graph.assets() for _, field in walk_fields(asset.fields)}
        places |= {write.at for summary in graph.summaries for write in graph.usage(summary).writes}
        for at in sorted(places):
            if not at.path.lower().endswith(ROWS_OF_DATA):
                facts.lines.setdefault(at.path, {})[at.line] = citing.abroad(head, at)
    return facts


def _extras(workspace: Workspace, *, to_hub: bool) -> Extras:
    """A contract that cannot be read is a blind spot in the facts already."""
    layout, head = Layout(workspace.head, workspace.config, workspace.repo), workspace.head

    def contracts() -> tuple[ContractFile, ...]:
        read, _ = load_contracts(head, contract_paths(head, layout, workspace.memo), workspace.repo, workspace.memo)
        versions = versions_of(workspace, read) if to_hub else {}
        return tuple(
            ContractFile(
                one.path, layout.system(one.path), shared_contract(head.text(one.path)), versions.get(one.path, {})
            )
            for one in read
        )

    limited = (one for one in workspace.config.systems if one.region or one.classification)
    return Extras(
        tuple(sorted(layout.systems)),
        re.sub(r"(?<=//)[^/]*@|[?#].*", "", git.hosted_origin(workspace.root)) if to_hub else "",
        workspace.with_cache(contracts),
        tuple(Limit(one.name, one.paths, one.region, one.classification) for one in limited),
        masks_of(workspace.config),
        shared_contract("\n".join(head.lines(WAIVERS))),
    )


def _address(workspace: Workspace, destination: str, what: str) -> str:
    return f"{destination.rstrip('/')}/api/v1/repos/{quote(workspace.repo, safe='')}/{what}"


def send_results(workspace: Workspace, destination: str) -> Sent:
    """The hub keeps each once, however often it is sent."""
    from downwind.repo import hub_client
    from downwind.store import incidents, runs

    if "://" not in destination:
        raise DownwindError("`--results` go to a hub. Give its URL.")
    with workspace.store() as store:
        tested, opened = runs.history(store)[::-1], incidents.incidents(store)
        if not tested and not opened:
            raise DownwindError(f"The store {store.name} has no results. Run `downwind test`, or give `--store`.")
    parts: list[dict[str, object]] = [
        {"runs": tested[start : start + _RUNS_AT_A_TIME]} for start in range(0, len(tested), _RUNS_AT_A_TIME)
    ]
    if opened:
        parts.append({"incidents": opened})
    warnings = []
    for part in parts:
        body = msgspec.json.encode({"format": FORMAT, **part})
        warnings += hub_client.send("POST", _address(workspace, destination, "results"), body, Kept).warnings
    return Sent(
        destination, True, {"runs": len(tested), "incidents": len(opened)}, warnings=list(dict.fromkeys(warnings))
    )
