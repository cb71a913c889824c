"""What the hub keeps beside its registry: tokens, the log of writes, and each repository's published facts."""

import hashlib
import re
import secrets
from collections.abc import Iterable
from datetime import date, datetime
from typing import Literal

from msgspec import Struct, json
from msgspec.structs import replace

from downwind.model.errors import DownwindError, did_you_mean
from downwind.model.formats.evidence import Node
from downwind.store.database import Area, Store, stamp

HUB = Area(
    "hub",
    (
        """create table hub_tokens (hash text primary key, name text not null unique, body text not null);
           create table hub_log (id {serial}, at text not null, who text not null, action text not null,
                                 about text not null, detail text not null);
           create index hub_log_by_action on hub_log (action, id);
           create table hub_facts (repo text primary key, about text not null, zipped {blob} not null);
           create table hub_incidents (incident bigint primary key, repo text not null)""",
        "create table hub_jobs (job text primary key, repo text not null)",
        """create table hub_commits (repo text not null, sha text not null, at text not null, primary key (repo, sha));
           create table hub_contracts (contract text primary key, repo text not null, state text not null)""",
    ),
)

Scope = Literal["read", "publish", "admin"]


class Token(Struct, frozen=True):
    """Every scope can read. The secret is not kept, only its SHA-256."""

    name: str
    scope: Scope
    #: The one repository that a `publish` token may write as.
    repo: str = ""
    #: The last day on which it works.
    expires: date | None = None
    created_at: datetime | None = None
    revoked_at: datetime | None = None
    #: Its OpenLineage events may write and test what other repositories make.
    scheduler: bool = False

    def state(self, today: date) -> Literal["live", "revoked", "expired"]:
        return "revoked" if self.revoked_at else "expired" if self.expires and self.expires < today else "live"


class Write(Struct, frozen=True):
    id: int
    at: datetime
    who: str
    action: str
    about: str
    detail: str


class Publication(Struct, frozen=True):
    repo: str
    commit: str
    published_at: datetime
    by: str
    digest: str
    assets: int
    edges: int
    blind_spots: int
    #: Where its lines are on the web, with `{commit}`, `{path}` and `{line}`.
    link: str = ""
    #: Given by the store. Of two services with one name, the one that came first keeps it, so that ids hold.
    arrival: int = 0
    committed_at: datetime | None = None


def _hashed(secret: str) -> str:
    """A secret is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create_token(store: Store, token: Token, who: str, now: datetime) -> str:
    """Returns the secret."""
    if not re.fullmatch(r"\w[\w.@-]{0,99}", token.name):
        raise DownwindError("A token's name is up to 100 letters, digits and `._@-`. Give one such as `shop-ci`.")
    if (token.scope == "publish") != bool(token.repo):
        raise DownwindError("A token that publishes names its repository, and no other token does.")
    if token.scheduler and token.scope != "publish":
        raise DownwindError("Only a token that publishes can be a scheduler's. Give `--publish REPO` too.")
    if token.state(now.date()) != "live":
        raise DownwindError("That token would have expired already. Give a later day.")
    secret = "dw_" + secrets.token_urlsafe(32)
    with store.write(HUB) as db:
        # The log goes by names, so a revoked one is not given out again.
        if db.row("select 1 from hub_tokens where name = ?", token.name):
            raise DownwindError(f"There is, or was, a token called `{token.name}`. Give this one another name.")
        body = json.encode(replace(token, created_at=now)).decode()
        db.run("insert into hub_tokens values (?, ?, ?)", _hashed(secret), token.name, body)
        log(store, now, who, "create-token", token.name, f"{token.scope} {token.repo}".strip())
    return secret


def revoke_token(store: Store, name: str, who: str, now: datetime) -> Token:
    with store.write(HUB) as db:
        known = {one.name: one for one in tokens(store)}
        if name not in known:
            hint = did_you_mean(name, known) or " `downwind token list` shows them."
            raise DownwindError(f"There is no token `{name}`.{hint}")
        token = replace(known[name], revoked_at=known[name].revoked_at or now)
        db.run("update hub_tokens set body = ? where name = ?", json.encode(token).decode(), name)
        log(store, now, who, "revoke-token", name)
    return token


def tokens(store: Store) -> list[Token]:
    with store.read(HUB) as db:
        found = [json.decode(body, type=Token) for (body,) in db.rows("select body from hub_tokens")]
    return sorted(found, key=lambda one: one.name)


def token_of(store: Store, secret: str) -> tuple[Token | None, bool]:
    """With whether any token was ever made."""
    with store.read(HUB) as db:
        sql = "select (select body from hub_tokens where hash = ?), exists (select 1 from hub_tokens)"
        [(body, any_made)] = db.rows(sql, _hashed(secret))
    return json.decode(body, type=Token) if body else None, bool(any_made)


def log(store: Store, now: datetime, who: str, action: str, about: str, detail: str = "") -> None:
    """Call it inside the transaction of the write, so that neither is kept without the other."""
    with store.write(HUB) as db:
        keep = "insert into hub_log (at, who, action, about, detail) values (?, ?, ?, ?, ?)"
        db.run(keep, stamp(now), who, action, about, detail)


def writes(store: Store, before: int, limit: int) -> list[Write]:
    """Newest first."""
    with store.read(HUB) as db:
        rows = db.rows("select * from hub_log where id < ? order by id desc limit ?", before, limit)
    return [Write(number, datetime.fromisoformat(at), *rest) for number, at, *rest in rows]


def last_write(store: Store, action: str) -> int:
    with store.read(HUB) as db:
        return int(db.value("select max(id) from hub_log where action = ?", action) or 0)


def keep_facts(store: Store, about: Publication, zipped: bytes) -> None:
    with store.write(HUB) as db:
        arrivals = {one.repo: one.arrival for one in publications(store)}
        about = replace(about, arrival=arrivals.get(about.repo, max(arrivals.values(), default=0) + 1))
        sql = """insert into hub_facts values (?, ?, ?)
                 on conflict (repo) do update set about = excluded.about, zipped = excluded.zipped"""
        db.run(sql, about.repo, json.encode(about).decode(), zipped)


def forget_facts(store: Store, repo: str) -> bool:
    with store.write(HUB) as db:
        db.run("delete from hub_commits where repo = ?", repo)
        return db.run("delete from hub_facts where repo = ?", repo) > 0


def keep_commits(store: Store, repo: str, commits: Iterable[str], now: datetime) -> None:
    """Those that have been published, and their ancestors."""
    with store.write(HUB) as db:
        known = {sha for (sha,) in db.rows("select sha from hub_commits where repo = ?", repo)}
        keep = "insert into hub_commits values (?, ?, ?) on conflict do nothing"
        db.run_many(keep, [(repo, sha, stamp(now)) for sha in {*commits} - known - {""}])


def has_commit(store: Store, repo: str, commit: str) -> bool:
    with store.read(HUB) as db:
        return bool(db.row("select 1 from hub_commits where repo = ? and sha = ?", repo, commit))


_KEEP_CONTRACT = """insert into hub_contracts values (?, ?, ?) on conflict (contract) do update
                    set repo = excluded.repo, state = excluded.state where """


def keep_contracts(store: Store, repo: str, published: Iterable[str]) -> None:
    """Those that a repository has now. One that it had before, and no longer has, is retired."""
    with store.write(HUB) as db:
        db.run("update hub_contracts set state = 'retired' where repo = ? and state = 'published'", repo)
        free = "hub_contracts.repo = excluded.repo or hub_contracts.state = 'retired'"
        db.run_many(_KEEP_CONTRACT + free, [(one, repo, "published") for one in published])


def keep_tested(store: Store, repo: str, contracts: Iterable[str]) -> None:
    """Whose runs these are, where no facts have their contracts."""
    with store.write(HUB) as db:
        keep = "insert into hub_contracts values (?, ?, 'tested') on conflict do nothing"
        db.run_many(keep, [(one, repo) for one in contracts])


def retire_contracts(store: Store, repo: str, published: Iterable[str]) -> None:
    """All of a repository's. `published` are those of facts from before they were listed here."""
    with store.write(HUB) as db:
        db.run_many(_KEEP_CONTRACT + "1 = 0", [(one, repo, "retired") for one in published])
        db.run("update hub_contracts set state = 'retired' where repo = ?", repo)


def retired_contracts(store: Store) -> frozenset[str]:
    with store.read(HUB) as db:
        return frozenset(one for (one,) in db.rows("select contract from hub_contracts where state = 'retired'"))


def publications(store: Store) -> list[Publication]:
    with store.read(HUB) as db:
        found = [json.decode(about, type=Publication) for (about,) in db.rows("select about from hub_facts")]
    return sorted(found, key=lambda one: (one.arrival, one.repo))


def zipped_facts(store: Store, repo: str) -> bytes | None:
    with store.read(HUB) as db:
        found = db.value("select zipped from hub_facts where repo = ?", repo)
    return None if found is None else bytes(found)


def incident_senders(store: Store) -> dict[int, str]:
    with store.read(HUB) as db:
        return dict(db.rows("select incident, repo from hub_incidents"))


def keep_incident_sender(store: Store, incident: int, repo: str) -> None:
    with store.write(HUB) as db:
        db.run("insert into hub_incidents values (?, ?) on conflict do nothing", incident, repo)


def claim_job(store: Store, job: Node, repo: str) -> str:
    """The repository whose job it is: the first to post an event of it."""
    key = json.encode(job).decode()
    with store.write(HUB) as db:
        db.run("insert into hub_jobs values (?, ?) on conflict do nothing", key, repo)
        return str(db.value("select repo from hub_jobs where job = ?", key))


def jobs_of(store: Store, repo: str) -> list[Node]:
    with store.read(HUB) as db:
        return [json.decode(job, type=Node) for (job,) in db.rows("select job from hub_jobs where repo = ?", repo)]


def release_job(store: Store, job: Node) -> None:
    with store.write(HUB) as db:
        db.run("delete from hub_jobs where job = ?", json.encode(job).decode())
