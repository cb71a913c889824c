"""Looker's filter expressions as SQL, so that a filtered measure can be compared with a metric."""

import re

_NUMBER = r"-?\d+(?:\.\d+)?"
# Looker reads these as patterns or dates, or by the field's type.
_PLAIN = re.compile(r"-?[A-Za-z][A-Za-z_ ]*")
_DATES = re.compile(r"\b(?:today|yesterday|tomorrow|last|this|next|before|after|not|empty)\b", re.IGNORECASE)


def filter_sql(field: str, expression: str) -> str:
    """One that has no plain SQL stays as it is written, inside a made-up function."""
    text = expression.strip()
    words = {"yes": field, "no": f"not ({field})", "null": f"{field} is null", "-null": f"{field} is not null"}
    if test := words.get(text.lower().replace("not null", "-null")):
        return test
    if compared := re.fullmatch(rf"(<=|>=|<|>)?\s*({_NUMBER})", text):
        return f"{field} {compared[1] or '='} {compared[2]}"
    values = [value.strip() for value in text.split(",")]
    signs = {value.startswith("-") for value in values}
    if len(signs) == 1 and all(map(_PLAIN.fullmatch, values)) and not _DATES.search(text):
        listed = ", ".join(f"'{value.removeprefix('-')}'" for value in values)
        return f"{field} {'not in' if signs.pop() else 'in'} ({listed})"
    return f"looker_filter({field}, '{re.sub(r'[^A-Za-z0-9 ,.%<>=:/_-]', '?', text)}')"
