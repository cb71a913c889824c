"""The string formats that readers validate."""

from downwind.schemas.json_schema.patterns import text_validator

_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:\d\d)"
_URIS = ("https://example.com/a", "urn:a", "a:")
#: A pattern that every value of the format matches, and some values.
FORMATS: dict[str, tuple[str, tuple[str, ...]]] = {
    "date": (f"^{_DATE}$", ("2024-01-31", "1970-01-01")),
    "time": (f"^{_TIME}$", ("12:00:00Z", "12:00:00.123456789+02:00")),
    "date-time": (f"^{_DATE}[Tt]{_TIME}$", ("2024-01-31T12:00:00Z", "1970-01-01T12:00:00.123456789+02:00")),
    "duration": ("^P[0-9YMWDTHS]+$", ("P1D", "PT1H30M")),
    "uuid": (
        "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$",
        ("3f2b8c1e-7a4d-4e6b-9c0a-5d1e2f3a4b5c", "3F2B8C1E-7A4D-1E6B-0C0A-5D1E2F3A4B5C"),
    ),
    "email": (r"^[\s\S]+@[\s\S]+$", ("a@example.com", "A.b+1@example.org")),
    "idn-email": (r"^[\s\S]+@[\s\S]+$", ("a@example.com", "é@example.com")),
    "hostname": ("^[-.0-9A-Za-z]+$", ("example.com", "a")),
    "idn-hostname": (r"[\s\S]", ("example.com", "é.example")),
    "ipv4": (r"^\d{1,3}(\.\d{1,3}){3}$", ("192.0.2.1", "203.100.113.255")),
    "ipv6": ("^[0-9a-fA-F:.]{2,45}$", ("2001:db8::1", "::")),
    "uri": ("^[A-Za-z][-+.A-Za-z0-9]*:", _URIS),
    "iri": ("^[A-Za-z][-+.A-Za-z0-9]*:", (*_URIS, "https://example.com/é")),
    "uri-reference": ("", (*_URIS, "/a", "")),
    "iri-reference": ("", (*_URIS, "/é", "")),
    "json-pointer": ("^(/|$)", ("/a", "")),
    "regex": ("", ("a", "")),
}
#: The formats that hold every value of another.
WIDER = {
    "email": ("idn-email",),
    "hostname": ("idn-hostname",),
    "uri": ("iri", "uri-reference", "iri-reference"),
    "iri": ("iri-reference",),
    "uri-reference": ("iri-reference",),
}


def fits(name: str, text: str) -> bool:
    return bool(text_validator("format", name).is_valid(text))
