"""`serve` and `token`."""

from typing import TYPE_CHECKING

import click

from downwind.cli.common import common_options, show, style
from downwind.cli.storage import existing, store_option
from downwind.model.errors import DownwindError

if TYPE_CHECKING:
    from downwind.store.hub import Scope, Token

_COMMAND_LINE = "(command line)"


@click.command("serve")
@click.option(
    "--host",
    metavar="ADDRESS",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but loopback needs a token.",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", default=8081, help="By default 8081. With 0, any free port."
)
@click.option(
    "--stale-days", type=click.IntRange(1, 3660), default=14, show_default=True, metavar="N",
    help="Warn about facts that are older than this many days.",
)  # fmt: skip
@click.option(
    "--keep-days", type=click.IntRange(90, 36_600), default=400, show_default=True, metavar="N",
    help="Delete test runs, results and log entries after this many days. The latest are always kept.",
)  # fmt: skip
@store_option
@common_options()
def serve_command(
    host: str, port: int, stale_days: int, keep_days: int, store: str | None, directory: str, output: str
) -> None:
    """Run the hub: published facts, the map, a JSON API, OpenLineage intake and a schema registry."""
    from downwind.repo.config import config_at
    from downwind.repo.storage import open_store, root_of
    from downwind.report import data

    try:
        from downwind.hub.server import serve
    except ModuleNotFoundError:
        raise DownwindError("The hub needs an extra: pip install 'downwind[hub]'.") from None

    def announce(url: str, has_tokens: bool) -> None:
        access = "Requests need a token." if has_tokens else "It has no tokens, so anyone on this machine may write."
        if output == "json":
            show(data.dump({"format": data.FORMAT, "url": url, "store": kept.name, "tokens": has_tokens}, indent=None))
        else:
            show(style()(f"The hub is at {url}, on the store {kept.name}. {access}"))

    with open_store(directory, store) as kept:
        serve(kept, config_at(root_of(directory)), host, port, stale_days, keep_days, announce)


@click.group("token")
def token_command() -> None:
    """Create, list and revoke the hub's tokens. Run it with the hub's store."""


@token_command.command("create")
@click.argument("name")
@click.option("--read", is_flag=True, help="It may read everything, and ask whether a schema is compatible.")
@click.option("--publish", "repo", metavar="REPO", help="It may also publish this repository's facts and results.")
@click.option(
    "--scheduler", is_flag=True, help="With --publish: it may post OpenLineage events about any repository's assets."
)
@click.option("--admin", is_flag=True, help="It may do anything.")
@click.option("--expires", metavar="DATE", help="Its last day: YYYY-MM-DD, or days such as 90d.")
@store_option
@common_options()
def _create(
    name: str, read: bool, repo: str | None, scheduler: bool, admin: bool, expires: str | None, store: str | None,
    directory: str, output: str,
) -> None:  # fmt: skip
    """Print a new token. It is shown only this once."""
    from downwind.repo import clock
    from downwind.repo.storage import open_store
    from downwind.report import data
    from downwind.store.hub import Token, create_token

    if read + bool(repo) + admin != 1:
        raise DownwindError("Give a token one scope: `--read`, `--publish REPO` or `--admin`.")
    scope: Scope = "read" if read else "admin" if admin else "publish"
    token = Token(
        name, scope, repo or "", clock.day_from(expires, "--expires") if expires else None, scheduler=scheduler
    )
    with open_store(directory, store) as kept:
        secret = create_token(kept, token, _COMMAND_LINE, clock.now())
    show(data.dump({"format": data.FORMAT, "name": name, "token": secret}) if output == "json" else secret)


@token_command.command("list")
@store_option
@common_options()
def _list(store: str | None, directory: str, output: str) -> None:
    """List the tokens, without their secrets."""
    from downwind.repo.storage import open_store
    from downwind.store.hub import tokens

    with existing(open_store(directory, store), store) as kept:
        _show(tokens(kept), output)


@token_command.command("revoke")
@click.argument("name")
@store_option
@common_options()
def _revoke(name: str, store: str | None, directory: str, output: str) -> None:
    """Revoke a token. It stops working at once, on every replica."""
    from downwind.repo import clock
    from downwind.repo.storage import open_store
    from downwind.store.hub import revoke_token

    with existing(open_store(directory, store), store) as kept:
        _show([revoke_token(kept, name, _COMMAND_LINE, clock.now())], output)


def _show(found: "list[Token]", output: str) -> None:
    import msgspec

    from downwind.repo import clock
    from downwind.report import data

    today = clock.today()
    if output == "json":
        listed = [msgspec.to_builtins(one) | {"state": one.state(today)} for one in found]
        show(data.dump({"format": data.FORMAT, "tokens": listed}))
        return
    rows = [
        (
            one.name,
            f"{one.scope} {one.repo}".strip() + " (scheduler)" * one.scheduler,
            one.state(today),
            f"until {one.expires}" * bool(one.expires),
        )
        for one in found
    ]
    show("\n".join(style().table(rows, ("bold", "", "", ""), 0)) if rows else "There are no tokens.")
