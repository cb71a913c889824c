"""Dated exceptions to a rule, as `downwind-waivers.yaml` holds them."""

from dataclasses import dataclass
from datetime import date

from msgspec.structs import replace

from downwind.contracts import WAIVERS as FILE
from downwind.contracts.read import as_date
from downwind.contracts.shapes import suggest
from downwind.model import yaml
from downwind.model.assets import within
from downwind.model.errors import DownwindError
from downwind.model.findings import Finding

FORMAT = 1
LONGEST = 90
_KEYS = ["rule", "asset", "field", "reason", "by", "expires", "repo"]
_OPTIONAL = ("field", "repo")


@dataclass(frozen=True, slots=True)
class Waiver:
    """It holds to the end of the day `expires`. With no `field`, it is for every field of the asset."""

    rule: str
    asset: str
    field: str
    reason: str
    by: str
    expires: date | None
    line: int = 1
    #: What is wrong with how it is written.
    flaw: str = ""
    #: It is only for what this other repository says that it reads.
    repo: str = ""

    @property
    def subject(self) -> str:
        return f"`{self.rule}` on `{self.asset}{'.' * bool(self.field)}{self.field}`" + f" for `{self.repo}`" * bool(
            self.repo
        )

    def fault(self, today: date) -> str:
        """Why it does not count, other than by having expired."""
        if not self.flaw and self.expires and (days := (self.expires - today).days) > LONGEST:
            return f"expires in {days} days, and the most is {LONGEST}"
        return self.flaw

    def has_expired(self, today: date) -> bool:
        return self.expires is not None and self.expires < today

    def is_for(self, finding: Finding) -> bool:
        field = finding.field or ""
        return (
            self.rule == finding.rule
            and (not self.repo or self.repo in repos_behind(finding))
            and is_ending(self.asset, finding.asset)
            and any(within(name.lower(), self.field.lower()) for name in (field, field.removeprefix("slaProperties.")))
        )

    def let_through(self, finding: Finding) -> Finding:
        message = f"{finding.message} (waived by {self.by} until {self.expires}: {self.reason})"
        return replace(finding, level="warning" if finding.level == "error" else finding.level, message=message)


def repos_behind(finding: Finding) -> set[str]:
    """The repositories of the lines that a finding rests on. The one that is checked is the empty name."""
    places = [one.at for one in finding.readers] or [finding.at]
    return {at.repo if at.foreign else "" for at in places} | ({""} if finding.promised else set())


def is_ending(name: str, asset_id: str) -> bool:
    """Whether `name` is the id, or ends it, with or without its system in front."""
    system, _, rest = asset_id.lower().partition(":")
    parts = rest.split(".")
    endings = [".".join(parts[start:]) for start in range(len(parts))]
    return any(name.lower() in (ending, f"{system}:{ending}", f"{system}.{ending}") for ending in endings)


def read_waivers(text: str) -> list[Waiver]:
    """A waiver that is written wrongly comes with its `flaw`. A file that is not a list of them is an error."""
    try:
        document = yaml.load(text)
    except yaml.YamlError as error:
        raise DownwindError(f"{FILE}:{error.line}: it is not valid YAML: {error}.") from None
    if document is None:
        return []
    shape = f"It must hold `format: {FORMAT}`, and a list under `waivers`."
    if not isinstance(document, yaml.Mapping):
        raise DownwindError(f"{FILE}:1: it is not a mapping. {shape}")
    stated = str(document.get("format", FORMAT))
    if stated not in (str(FORMAT), f"{FORMAT}.0"):
        raise DownwindError(
            f"{FILE}:{document.lines['format']}: it has format {stated}, and this Downwind reads {FORMAT}. Upgrade it."
        )
    for key in document.keys() - {"format", "waivers"}:
        raise DownwindError(f"{FILE}:{document.lines[key]}: unknown key `{key}`. {shape}")
    listed = document.get("waivers")
    if listed is None:
        return []
    if not isinstance(listed, yaml.Sequence):
        raise DownwindError(f"{FILE}:{document.lines['waivers']}: `waivers` is not a list. {shape}")
    return [_waiver(one if isinstance(one, dict) else {}, line) for one, line in zip(listed, listed.lines, strict=True)]


def _waiver(entry: dict[str, object], line: int) -> Waiver:
    stated = {
        key: " ".join(str(value).split()) for key in _KEYS if isinstance(value := entry.get(key), str | int | float)
    }
    expires, flaw = as_date(stated.get("expires")), ""
    if unknown := [key for key in entry if key not in _KEYS]:
        close = suggest(unknown[0], _KEYS)
        flaw = f"has the unknown key `{unknown[0]}`" + (f" ({close[0].lower()}{close[1:]})" if close else "")
    elif missing := [key for key in _KEYS if not stated.get(key) and (key not in _OPTIONAL or entry.get(key))]:
        flaw = f"lacks {', '.join(f'`{key}`' for key in missing)}"
    elif expires is None:
        flaw = f"expires on `{stated['expires']}`, which is not a date written as YYYY-MM-DD"
    rule, asset, field, reason, by = (stated.get(key, "") for key in _KEYS[:5])
    return Waiver(rule, asset, field, reason, by, expires, line, flaw, stated.get("repo", ""))
