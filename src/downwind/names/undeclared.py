"""Judges a string, keyword or key in a language whose models declare no columns.

There any of them may reach a row, through a gem's macro or a hash that is passed on. So it is listed unless the words
around it say what else it is.
"""

import re

from downwind.names.everyday import is_everyday
from downwind.names.evidence import Evidence, Verdict, other, subject_of, this, unknown
from downwind.names.mentions import QUERIES, Mention
from downwind.names.search import File
from downwind.sources.code.words import snake

#: What a client sent, or a setting.
OUTSIDE = re.compile(r"(?:^|\.)(?:params|request|session|flash|cookies|headers|ENV|_GET|_POST|_SERVER)(?:\.|$)")
#: These name a field of a form or a request, which need be no attribute.
NO_ROW = re.compile(r"request|params|(?:_tag|hidden_field)$")
#: Calls whose keys fill a message, a link, an element or a template, and those that take the name of a part of a page.
_SHOWS = re.compile(
    r"t|l|__|trans(?:late|_choice)?|\w+_(?:path|url|tag)|(?:link|button|redirect|mail)_to|url(?:_for)?|(?:to_)?route"
    r"|render\w*|view|blade_\w+|debug|info|warn\w*"
)
_NAMES_PART = re.compile(r"content_for\??|provide|old|blade_(?:section|yield|error|lang|slot|push|stack)")
_OF_ROWS = re.compile(
    r"(?:^|[_.])(?:col(?:umn)?s?|fields?|attr(?:ibute)?s?|rows?|records?|models?|table|create|build|update|insert"
    r"|upsert|fill|find|first|validates?|permit|extract|slice|only|increment|decrement|sum|max\w*|min\w*)(?:[_.!?]|$)"
)


def is_anothers(known: Evidence, file: File, names: tuple[str, ...]) -> bool:
    """Whether all around it is named for other tables that have the name, and nothing for this one."""
    return not file.is_about and known.is_about_rival((*file.at.path.split("/"), *names))


def judged(known: Evidence, file: File, mention: Mention) -> Verdict:
    sought, names = known.sought, (*mention.around, mention.receiver, mention.source)
    queries = [QUERIES.search(snake(one.rpartition(".")[2])) for one in mention.around[-2:]]
    chain = (snake(step) for one in mention.around[-1:] for step in one.split("."))
    is_qualified = mention.role == "string" and mention.receiver == sought.table
    if (
        is_qualified
        and any(step == "query" or QUERIES.search(step) for step in chain)
        and sought.kind == "column"
        and not sought.namesakes
    ):
        return this(f"a query names it after `{sought.table}`")
    models = {holder.rpartition(":")[2] for holder in sought.holders}
    is_listed = len(mention.around) == 2 and mention.around[0] in models and not mention.function
    if mention.role == "entry" and is_listed and not mention.receiver and not is_everyday(mention.word):
        return this("it is a key of one of the model's own lists")
    if known.is_about([subject_of(mention.receiver)]) and not _is_shown(mention):
        return unknown("it is handed to something that is named for the model", 2)
    if OUTSIDE.search(mention.receiver) and (mention.role == "key" or subject_of(mention.receiver) != "permit"):
        return other("it is a part of a request")
    if _is_shown(mention):
        return other("it is a part of a message, a link or a page")
    if any(queries):
        return unknown("a query names it, and its table is not known", 2)
    if known.is_about((*file.at.path.split("/"), *names)):
        return unknown("it stands in something that is named for the model", 1)
    if is_anothers(known, file, names):
        return other("it stands in something that is named for another table with the name")
    if is_everyday(mention.word) and not file.is_about and not _OF_ROWS.search(snake(mention.receiver)):
        return other("the name is a common one, and nothing in its file is about the model or about rows")
    return unknown("where it goes is not known", 0)


def _is_shown(mention: Mention) -> bool:
    calls = {"string": _NAMES_PART, "keyword": _SHOWS, "entry": _SHOWS}.get(mention.role)
    return bool(calls and calls.fullmatch(mention.receiver.rpartition(".")[2]))
