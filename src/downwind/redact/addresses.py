"""Credentials in URLs and connection strings."""

import re

# A password that was not escaped may hold anything, so it runs to the last `@`.
SECRETS = (
    re.compile(r"(?<=://)([^:/]*:)(.*)(?=@)", re.DOTALL),
    re.compile(r"([?&; ][\w.-]*(?:password|secret|token|key|signature|sig)=)([^&]*)", re.IGNORECASE),
)


def redacted(location: str) -> str:
    """Any URL as it may be printed or stored."""
    for secret in reversed(SECRETS):
        location = secret.sub(r"\1***", location)
    return location


def as_name(location: str) -> str:
    """A file's URL as the name of its asset. Who logs in, and a signed link's query, are no part of what it names."""
    if "://" not in location:
        return location
    # Azure writes its container where a user would stand.
    user = r"(?<=://)[^/]*:.*@" if location.startswith(("abfs", "wasb")) else r"(?<=://)(?:[^/]*:.*|[^/]*)@"
    return re.sub(r"\?[\w.-]+=.*", "", re.sub(user, "", location, count=1))


def as_link(url: str) -> str:
    """A web page's address as it may be shown and published. Empty for what is none, such as a template."""
    url = url if "://" in url else f"https://{url}"
    return as_name(url) if re.fullmatch(r"(?i)https?://[^\s{}/]*\.[^\s{}]+", url) else ""
