"""Judges the mentions of a column or attribute that the evaluator could not tie to anything, by the words there."""

import re

from downwind.names import undeclared
from downwind.names.everyday import is_everyday
from downwind.names.evidence import Evidence, Verdict, other, subject_of, this, unknown
from downwind.names.mentions import Mention
from downwind.names.search import File
from downwind.names.sought import is_called, is_named, nouns_of
from downwind.sources.code.evaluation.watch import REFLECTS, Holder
from downwind.sources.code.words import bare, snake

#: A call or variable with one of these words in its name is about columns.
ABOUT_COLUMNS = re.compile(
    r"(?:^|_)(?:col(?:umn)?s?|fields?|attr(?:ibute)?s?|select|order(?:ing)?|sort|group|where|equal|like|assign\w*"
    r"|pluck|omit|only|defer|values|filter\w*|exclude|pick|updates?|increment|decrement|desc|asc)(?:_|$)"
)
# What a client sent, and what a function was told to do.
_REQUESTS = re.compile(
    r"(?:^|\.)(?:req(?:uest)?\.(?:body|query|params|json|form|args|data|GET|POST)|input|formData|opts|options|args"
    r"|argv|searchParams|router\.query)$"
)
_TOOLS = frozenset(
    "cursor cur conn connection response resp res request req error err exc exception ex window location "
    "console logger process element target ctx headers url uri parser".split()
)


def unresolved(known: Evidence, file: File, mention: Mention, holders: set[Holder]) -> Verdict:
    sought, subject = known.sought, subject_of(mention.receiver)
    if not known.is_exact(mention):
        if file.is_about and known.may_be_generated(file, mention) and not known.rival_for(subject)[1]:
            return unknown("generated code may spell the column so", 1)
        return other("the rows do not spell it so")
    if len(subject) < 4 and mention.source and not is_named(subject, sought.nouns):
        subject = subject_of(mention.source)
    is_mixin = any(one.classes[0] in sought.bases for one in holders if one.classes)
    is_own, is_like = is_mixin or is_called(subject, sought.nouns), is_named(subject, sought.nouns)
    rival, is_closer = known.rival_for(subject)
    is_part = any(is_named(noun, frozenset(nouns_of(subject))) for noun in sought.nouns)
    # In a file that is named for `UserBlock`, a `block` is one.
    is_own |= file.reflects and is_part and known.is_about(file.at.path.split("/"))
    if is_closer and not (is_mixin or is_part):
        return other(f"`{subject}` is named for `{rival}`, which has the name")
    if file.reflects and holders and all(one.kind == "row" for one in holders):
        return unknown("it is asked of another table's row, to which a query may have added it", 1)
    if not _is_attribute(known, file, mention):
        return _loose(known, file, mention, is_own and not rival)
    is_call = mention.is_call and mention.role == "attribute" and mention.word not in sought.methods
    if is_call and file.front and file.front.title in ("Python", "TypeScript", "PHP"):
        return other("it is a method")
    if any(one.kind == "library" for one in holders):
        # A library may hand the application's own object to a lambda, or hand it back.
        is_near = file.is_about and "_" in snake(mention.word)
        may_carry = is_near or (file.reflects and not undeclared.OUTSIDE.search(mention.receiver))
        if is_own or (may_carry and not is_everyday(mention.word)):
            return unknown(f"a library made `{subject or '?'}`", int(is_own or is_near))
        return other("it belongs to what a library made")
    if is_own and not rival:
        return this(f"`{subject}` is named for the model")
    if not is_like and any(_REQUESTS.search(one) for one in (mention.receiver, mention.source)):
        return other("it is a part of a request")
    if not is_like and subject.lower() in _TOOLS and is_everyday(mention.word):
        return other(f"`{subject}` is a library's, and the name is a common one")
    is_self = mention.receiver in ("self", "this") and is_everyday(mention.word) and not file.reflects
    if is_self and holders and all(one.kind == "object" for one in holders):
        return other("it belongs to another class")
    if known.is_habit_of_others(subject):
        return other(f"`{subject}` holds something else wherever that can be told")
    if habit := known.habit(file, subject_of(mention.receiver)):
        return this(f"`{subject_of(mention.receiver)}.{mention.word}`: {habit}")
    # In a template, a dot reaches a key too.
    is_sole = known.is_sole and not (file.kind == "template" and known.is_key_too)
    if is_sole and _is_telling(file, mention) and not (is_like and "_" not in snake(mention.word)):
        return this("nothing else declares the name")
    return unknown(f"what `{subject or '?'}` holds is not known", 3 if is_like else 1 + file.is_about)


def _is_attribute(known: Evidence, file: File, mention: Mention) -> bool:
    if mention.role != "key":
        return mention.role == "attribute"
    is_reflected = not REFLECTS.isdisjoint(mention.around[-1:])
    is_script = file.front is not None and file.front.title == "TypeScript" and not mention.is_call
    return is_reflected or is_script


def _is_telling(file: File, mention: Mention) -> bool:
    """A single word may be a library's too, so it only tells where the model is named."""
    return not is_everyday(mention.word) and ("_" in snake(mention.word) or file.is_about)


def _loose(known: Evidence, file: File, mention: Mention, is_own: bool) -> Verdict:
    """A keyword, a key of a literal or a string, which was not seen to reach the model."""
    sought, role, around = known.sought, mention.role, mention.around
    if known.is_moved(file, mention) or not sought.successors.isdisjoint(around):
        return other("it is a name of its own for the new one")
    models = {holder.rpartition(":")[2] for holder in sought.holders}
    inner = [one for one in around[-2:] if one not in mention.function.split(":")]
    lists_columns = role == "string" and any(ABOUT_COLUMNS.search(snake(one.rpartition(".")[2])) for one in inner)
    lists_columns &= not (file.reflects and undeclared.NO_ROW.search(mention.receiver))
    if (
        lists_columns
        and mention.tables
        and sought.kind == "column"
        and mention.word == sought.name
        and not file.reflects
    ):
        if sought.table.lower() not in mention.tables:
            return other("the SQL beside it is about other tables")
        if {one.lower() for one in sought.rivals}.isdisjoint(mention.tables):
            return this(f"it is listed as a column, beside SQL on `{sought.table}`")
        return unknown(f"it is listed as a column, beside SQL on `{sought.table}` and others", 3)
    is_inside = not models.isdisjoint(around[:1] if file.front else around[-1:]) and not mention.function
    if role == "string" and is_inside and mention.word in sought.attributes:
        if sought.kind == "attribute" and mention.word == sought.name and not lists_columns:
            return other("it is the column's name, which stays")
        why = "it stands in the model's own declaration"
        return this(why) if lists_columns or not file.front or known.is_sole else unknown(why, 3)
    if role == "entry" and mention.receiver in models and around[-1:] == (mention.receiver,):
        return this("it is a key of what the model is made from")
    is_handed = is_own or any(is_named(word, sought.nouns) for word in mention.receiver.split("."))
    is_fed = is_own or any(is_called(word, sought.nouns) for word in mention.receiver.split(".")[:-1])
    is_bound = role == "key" and mention.receiver.endswith(("cleaned_data", "validated_data")) and file.is_about
    if known.is_sole and _is_telling(file, mention) and not (file.reflects and known.is_key_too):
        if lists_columns or is_bound or (is_fed and role == "keyword" and mention.word not in known.parameters):
            return this("it is given as a field, and nothing else declares the name")
        if (file.is_about or is_handed) and not file.reflects:
            return unknown("nothing else declares the name", 1 + is_handed)
    if file.reflects:
        return undeclared.judged(known, file, mention)
    if is_bound or (is_handed and (role != "entry" or mention.receiver)):
        return unknown("it is handed to something that is named for the model", 2)
    if lists_columns and (known.is_about(around) or (file.is_about and not is_everyday(mention.word))):
        return unknown("it is listed as a field, near the model's name", 1)
    if role == "key" and not _REQUESTS.search(mention.receiver) and known.is_about((*around, mention.source)):
        return unknown("it is a key in something that is named for the model", 1)
    if role in ("key", "string") and not sought.homes and file.is_about and not sought.rivals:
        return unknown("no other table has the name", 1)
    return other("nothing ties it to the model")


def declared(known: Evidence, file: File, mention: Mention) -> Verdict:
    """A class of its own may be filled from the model, property by property."""
    is_like = known.speaks(file) and known.is_exact(mention) and not mention.is_call and bool(known.sought.attributes)
    is_like = is_like and is_named(
        re.sub(r"(?:Out|Read|Response|Schema|View)$", "", mention.receiver), known.sought.nouns
    )
    if is_like and file.front and file.front.title in ("Python", "Java") and known.copies_by_name():
        return unknown(f"`{mention.receiver}` is named for the model, and properties are copied by name", 1)
    sought = known.sought
    is_unmapped = sought.kind == "column" and not (sought.homes or sought.namesakes or known.speaks(file))
    if is_unmapped and file.is_compiled and is_called(mention.receiver, sought.nouns):
        return unknown(f"`{mention.receiver}` is named for the table, and a library that is not read may map it", 3)
    return other("it declares a name of its own")


def from_afar(known: Evidence, file: File, mention: Mention) -> Verdict:
    """Code in another language has the value from an API, or from the database by a model of its own."""
    sought, subject = known.sought, subject_of(mention.receiver)
    # Where models declare no columns, any table's rows may be at hand.
    is_remote = mention.remote or (file.kind == "code" and not file.reflects)
    if is_remote and known.is_given(mention.word):
        return other("the service still gives the name")
    if sought.kind == "attribute" and not is_remote:
        return other("the column stays")
    is_own = mention.role in ("attribute", "key") and is_called(subject, sought.nouns)
    ending = file.at.path.rpartition(".")[2]
    is_declared = any(path.endswith(f".{ending}") and bare(word) in sought.stems for path, _, word in known.declared)
    is_declared |= any(one.at.path.endswith(f"schema.{ending}") for one, _ in known.hits)
    if is_own and mention.role == "attribute" and not (is_remote or sought.rivals or is_declared):
        return this(f"`{subject}` is named for the table, and no other has the name")
    is_telling = file.is_about and not sought.rivals and "_" in snake(mention.word) and not is_everyday(mention.word)
    if file.is_about and mention.word.isupper() and known.may_be_generated(file, mention):
        return unknown("generated code may spell the column so", 1)
    if is_own or (is_telling and (mention.role in ("attribute", "key") or not is_remote)):
        return unknown("it is in another language than the model", 1 + is_own)
    return other("nothing ties it to the model")
