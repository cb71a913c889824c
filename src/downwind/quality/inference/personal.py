"""What is likely to be personal data, by its name or by its values."""

import re
from collections.abc import Sequence

_PEOPLE = (
    "user customer client member employee patient person contact owner author buyer seller driver agent student "
    "subscriber visitor guest recipient sender passenger manager assignee reviewer rep staff holder payer payee"
).replace(" ", "|")
_NAMES = re.compile(
    rf"\b((first|last|middle|full|given|family|maiden|nick|sur|display|legal|{_PEOPLE}) ?name|e ?mail"
    r"|(tele)?phone|mobile|tel|fax|msisdn|address|addr|street|zip( ?code)?|post(al)? ?code|ssn|social security|passport"
    r"|national id|tax id|iban|(card|account|licen[sc]e) (number|no)|credit card|birth\w*|dob|born|gender|sex|race"
    r"|ethnicity|religion|nationality|diagnosis|salary|ip|lat(itude)?|lon(gitude)?|lng|password|secret|token|login)\b"
    rf"|^(name|{_PEOPLE})$|\b({_PEOPLE}|by|assigned to)$"
)
_NOT_THEIRS = re.compile(r"\b(type|kind|status|count|verified|enabled|valid|opt ?in|at|id|user agent)$|^(is|has) ")
_IDS = re.compile(rf"\b({_PEOPLE}|account|device|session|anonymous|cookie) ?(id|uuid|key|no|number)$")
_VALUES = re.compile(
    r"\+\d[\d ().-]{7,18}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}|\d{3}-\d\d-\d{4}|[A-Z]{2}\d\d( ?[A-Z0-9]){11,30}"
    r"|\d{1,3}(\.\d{1,3}){3}|\d+ \w+( \w+)? (St|Street|Rd|Road|Ave|Avenue|Lane|Drive)\b.*"
)
#: An e-mail address anywhere in a text, for the engine to look for in every row.
EMAIL = "[0-9A-Za-z]@[0-9A-Za-z-]+[.][0-9A-Za-z]"
_FULL_NAME = re.compile(r"[^\W\d_]+\.?(,? [^\W\d_][\w'.-]*){1,3}")


def words_of(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])", " ", name).lower().strip()


def by_name(name: str, kind: str) -> str:
    words = words_of(name)
    if _IDS.search(words):
        return "pseudonymous-id"
    is_holder = kind in ("object", "map") and "address" not in words
    return (
        "pii" if _NAMES.search(words) and not _NOT_THEIRS.search(words) and kind != "boolean" and not is_holder else ""
    )


def by_values(sample: Sequence[str]) -> bool:
    return sum(bool(_VALUES.fullmatch(one)) or _is_card(one) for one in sample) * 2 > len(sample)


def may_be_a_name(text: str) -> bool:
    """Too weak to classify by, since New York is one too, and enough to keep it out of a contract."""
    return bool(_VALUES.fullmatch(text) or (_FULL_NAME.fullmatch(text) and text.istitle()))


def _is_card(text: str) -> bool:
    digits = re.sub("[ -]", "", text)
    if not re.fullmatch("[2-6][0-9]{12,18}", digits):
        return False
    return sum(sum(divmod(int(digit) * (1 + at % 2), 10)) for at, digit in enumerate(reversed(digits))) % 10 == 0
