"""Puts the data, the script and the styles into one HTML file that makes no request."""

import base64
import gzip
import hashlib
import html
import json
from functools import cache
from importlib.resources import files

from downwind.estate.links import Links
from downwind.estate.workspace import Workspace
from downwind.map.comparison import Comparison
from downwind.map.data import packs
from downwind.operate.estate import Estate
from downwind.store.database import Store

# The scripts share one scope, in this order.
_SCRIPTS = "dom icons data route walk search"
_SCRIPTS += " picture/scene picture/layout picture/draw picture/minimap picture/viewport picture/export"
_SCRIPTS += " parts change home table path contract health panel asset main"
_STYLES = "styles/theme styles/parts styles/home styles/asset styles/panel styles/picture"
_ICON = (
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E%3Crect width='16' height='16' "
    "rx='4' fill='%234f5bd5'/%3E%3Cpath d='M3 5h7M5 8h8M3 11h6' stroke='white' stroke-width='1.6' "
    "stroke-linecap='round'/%3E%3C/svg%3E"
)


def render(
    workspace: Workspace,
    estate: Estate,
    store: Store | None,
    links: Links,
    comparison: Comparison | None = None,
    title: str = "",
    is_hub: bool = False,
) -> str:
    """It carries its own Content-Security-Policy, which allows no request. `store` adds test results and incidents."""
    title = title or workspace.repo
    script, style = f'"use strict";(() => {{\n{_static(_SCRIPTS, "js")}}})();', _static(_STYLES, "css")
    policy = (
        f"default-src 'none'; script-src '{_hash(script)}'; style-src '{_hash(style)}'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )
    catalog, *rest = (
        f'<data id="pack-{name}" value="{_packed(pack)}"></data>'
        for name, pack in packs(estate, store, workspace, links, comparison, title, is_hub)
    )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>{html.escape(title.encode(errors="replace").decode())}</title>
<link rel="icon" href="{_ICON}">
<style>{style}</style>
</head>
<body>
<noscript>This map needs JavaScript. <code>downwind scan --format json</code> prints the same graph.</noscript>
{catalog}
<script>{script}</script>
{"".join(rest)}
</body>
</html>
"""


@cache
def _static(names: str, ending: str) -> str:
    folder = files("downwind.map") / "static"
    return "".join((folder / f"{name}.{ending}").read_text(encoding="utf-8") for name in names.split())


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _packed(pack: object) -> str:
    """In base64, nothing that a user wrote can become markup. A long attribute is parsed sooner than a long script."""
    text = json.dumps(pack, separators=(",", ":"), default=str)
    return base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()
