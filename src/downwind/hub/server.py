"""Runs the hub until it is told to stop."""

import gc
import logging
import signal
import socket
import threading
import time
from collections.abc import Callable

import uvicorn

from downwind.hub.app import App
from downwind.hub.state import Hub
from downwind.hub.world import HOME
from downwind.model.errors import DownwindError
from downwind.repo import clock
from downwind.repo.config import Config
from downwind.repo.trust import is_loopback
from downwind.store.database import Store
from downwind.store.hub import log, tokens
from downwind.store.retention import prune

_DAY = 86_400


def _prune_daily(store: Store, days: int, evidence_days: int) -> None:
    """Each replica does, and the second finds nothing."""
    while True:
        try:
            if gone := prune(store, clock.now(), days, evidence_days):
                what = ", ".join(f"{count:,} {kind}" for kind, count in gone.items())
                log(store, clock.now(), HOME, "prune", f"older than {days} days", what)
        except DownwindError as error:
            logging.getLogger("downwind.hub").error("Nothing was pruned. %s", error)
        time.sleep(_DAY)


def serve(
    store: Store,
    settings: Config,
    host: str,
    port: int,
    stale_days: int,
    keep_days: int,
    announce: Callable[[str, bool], None],
) -> None:
    """`announce` gets the URL, and whether tokens are needed, once connections are taken."""
    known = tokens(store)
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise DownwindError(
            f"`--host {host}` is not an address. Give one of this machine's, such as 0.0.0.0."
        ) from None
    exposed = not is_loopback(str(address[0]))
    if exposed and not any(one.state(clock.today()) == "live" for one in known):
        raise DownwindError(
            f"The hub will not listen on {host} without a token. "
            "Make one in the same store with `downwind token create NAME --admin`."
        )
    app = App(Hub(store, settings, stale_days, exposed=exposed))
    # With the protocol named, asyncio turns Nagle's delay off.
    with socket.socket(family, kind, protocol) as listener:
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(address)
            listener.listen(2048)
        except OSError as error:
            raise DownwindError(f"The hub cannot listen on {host}:{port}: {error.strerror}. Try `--port`.") from None
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
        # A command collects rarely, because it soon ends.
        gc.set_threshold(50_000, 10, 10)
        config = uvicorn.Config(
            app, log_config=None, access_log=False, lifespan="off", ws="none", proxy_headers=False,
            server_header=False, timeout_keep_alive=75, timeout_graceful_shutdown=20,
        )  # fmt: skip
        server = uvicorn.Server(config)
        # uvicorn raises the signal again when it has finished. A stop that was asked for is exit 0.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        name, bound = listener.getsockname()[:2]
        threading.Thread(target=_prune_daily, args=(store, keep_days, settings.evidence.days), daemon=True).start()
        announce(f"http://{f'[{name}]' if ':' in name else name}:{bound}", bool(known))
        server.run([listener])
