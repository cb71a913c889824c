"""A subject's compatibility level and mode. Each falls back on the registry's own."""

from dataclasses import dataclass
from typing import Any

from downwind.hub.refusal import Refusal
from downwind.schemas.compat import Mode, mode_named
from downwind.store import registry as tables
from downwind.store.database import Transaction
from downwind.store.registry import GLOBAL

_MODES = ("READWRITE", "READONLY", "READONLY_OVERRIDE", "IMPORT")
_POLICIES = ("STRICT", "LENIENT")
#: Confluent acts on these. To take them and do nothing would be a silent pass.
_UNSUPPORTED = ("alias", "defaultMetadata", "overrideMetadata", "defaultRuleSet", "overrideRuleSet")
Config = dict[str, Any]


@dataclass(frozen=True)
class Policy:
    mode: Mode
    strictness: str = ""
    #: A property of the metadata. Versions are compared only with those that have the same value of it.
    group: str = ""


def config(db: Transaction, subject: str) -> Config:
    stated = (tables.setting(db, name, "config") or {} for name in dict.fromkeys((GLOBAL, subject)))
    return {"compatibilityLevel": "BACKWARD"} | {key: value for one in stated for key, value in one.items()}


def policy(db: Transaction, subject: str) -> Policy:
    found = config(db, subject)
    return Policy(
        found["compatibilityLevel"], found.get("compatibilityPolicy", ""), found.get("compatibilityGroup", "")
    )


def set_config(db: Transaction, subject: str, asked: Config) -> Config:
    """Changes what is given, leaves the rest, and returns what it took under the names of the request."""
    if unsupported := [key for key in _UNSUPPORTED if asked.get(key)]:
        raise Refusal(42205, f"This registry does not support `{unsupported[0]}`.")
    taken: Config = {}
    if (level := asked.get("compatibility", asked.get("compatibilityLevel"))) is not None:
        try:
            taken["compatibilityLevel"] = mode_named(str(level))
        except ValueError as error:
            raise Refusal(42203, f"Invalid compatibility level: {error}.") from None
    if (strictness := asked.get("compatibilityPolicy")) is not None:
        if str(strictness).upper() not in _POLICIES:
            raise Refusal(42203, f"Invalid compatibility policy: it is {' or '.join(_POLICIES)}.")
        taken["compatibilityPolicy"] = strictness.upper()
    kinds = {"compatibilityGroup": str, "normalize": bool}
    taken |= {key: asked[key] for key, kind in kinds.items() if isinstance(asked.get(key), kind)}
    if not taken:
        raise Refusal(42203, 'Invalid compatibility level: none is given. Send {"compatibility": "FULL"}.')
    tables.keep_setting(db, subject, "config", (tables.setting(db, subject, "config") or {}) | taken)
    return {key.removesuffix("Level"): value for key, value in taken.items()}


def mode(db: Transaction, subject: str) -> str:
    general: str = tables.setting(db, GLOBAL, "mode") or "READWRITE"
    return general if general == "READONLY_OVERRIDE" else tables.setting(db, subject, "mode") or general


def set_mode(db: Transaction, subject: str, asked: str, *, force: bool) -> str:
    wanted = asked.upper()
    if wanted not in _MODES:
        raise Refusal(42204, f"Invalid mode: it is one of {', '.join(_MODES)}.")
    if wanted == "IMPORT" and not force and mode(db, subject) != wanted:
        live = [name for name, deleted in tables.subjects(db).items() if not deleted and subject in (GLOBAL, name)]
        if live:
            raise Refusal(42205, f"Cannot import, since `{live[0]}` has versions. Add `?force=true` to do it anyway.")
    tables.keep_setting(db, subject, "mode", wanted)
    return wanted


def refuse_if_read_only(db: Transaction, subject: str) -> None:
    if mode(db, subject).startswith("READONLY"):
        raise Refusal(42205, f"{f'Subject `{subject}`' if subject else 'The registry'} is in read-only mode.")
