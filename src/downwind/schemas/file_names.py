"""What a schema is called, going by its file."""

import re


def file_name(address: str) -> str:
    return re.split("[/:]", address)[-1]


def stem(path: str) -> str:
    """What a schema that has no name of its own is called: its file, or for `order/schema.json` its folder."""
    name = re.sub(r"(?:[._-]?(?:json)?schema)?\.(?:json|ya?ml|jsonschema|avsc|proto)$", "", path, flags=re.IGNORECASE)
    return name.rstrip("/").rpartition("/")[2] or "schema"
