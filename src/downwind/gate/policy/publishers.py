"""Says who published each reader that comes from facts, since nothing but their word shows that it is there."""

from msgspec.structs import replace

from downwind.contracts.waivers import repos_behind
from downwind.estate.workspace import Workspace
from downwind.model.assets import asset_name
from downwind.model.findings import Finding, Reader
from downwind.model.formats.evidence import RUN_TIME


def with_publishers(workspace: Workspace, findings: list[Finding]) -> list[Finding]:
    known = {other.name: other.publisher for other in workspace.others if other.facts}
    posted = {source for other in workspace.others for own in other.events.values() for _, source in own}

    def signed(reader: Reader) -> Reader:
        who = known.get(reader.at.repo, "") if reader.at.foreign else ""
        if reader.at.repo == RUN_TIME and workspace.evidence and (seen := workspace.evidence.seen.get(reader.at.path)):
            # A hub gives the token that posted an event as its source.
            who = f"{seen.source.rpartition(':')[0]}, in an event" * (seen.source in posted)
        return replace(reader, published_by=who)

    def with_way_out(one: Finding) -> Finding:
        repos = repos_behind(one)
        if one.level != "error" or not one.waivable or len(repos) != 1 or (repo := repos.pop()) not in known:
            return one
        name = f"{asset_name(one.asset)}.{one.field or ''}".rstrip(".")
        way_out = f"If the facts of `{repo}` are wrong, run `downwind waive {one.rule} {name} --repo {repo}`."
        return replace(one, help=f"{one.help} {way_out}")

    return [with_way_out(replace(one, readers=tuple(map(signed, one.readers)))) for one in findings]
