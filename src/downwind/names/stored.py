"""Judges the mentions of a name as it is stored or sent: in SQL that was not read, and in code that takes messages."""

from downwind.model.query import HOLE
from downwind.names import undeclared
from downwind.names.everyday import is_everyday
from downwind.names.evidence import Evidence, Verdict, other, this, unknown
from downwind.names.mentions import TABLE, Mention
from downwind.names.search import File
from downwind.sources.code.evaluation.watch import Holder

_LINKED = other("the linker has resolved it")


def of_topic(known: Evidence, file: File, mention: Mention) -> Verdict:
    if mention.word != known.sought.table or mention.role != "string" or file.at.path in known.sought.senders:
        return other("it is no topic's name")
    if file.system in known.sought.systems:
        return other("what this service does with the topic was followed")
    return unknown("it spells the topic", 1)


def of_table(known: Evidence, file: File, mention: Mention) -> Verdict:
    sought = known.sought
    if mention.role == "sql" and mention.receiver == TABLE and mention.word.lower() == sought.table.lower():
        if known.resolver.is_linked(file, mention):
            return _LINKED
        if sought.namesakes or not _is_statement(file):
            return unknown("SQL that is not read names a table so", 2)
        return this("SQL names it, and no other table has the name")
    if mention.role != "word" or mention.word not in sought.attributes or not known.speaks(file) or not file.front:
        return other("it is no table's name")
    if any(word == mention.word for _, _, word in known.declared):
        return other("something else has the name")
    if not file.front.has_imports:
        return this("it names the model, and no other class has the name")
    homes = {step.partition(".")[0] for home in sought.homes for step in home.split("/")[-2:]}
    if not homes.isdisjoint(mention.receiver.replace("/", ".").split(".")):
        return this("it imports the model")
    is_imported = any(own is file and one.word == mention.word and one.receiver for own, one in known.hits)
    return other("the import says what it is") if is_imported else unknown("it spells the model", 1)


def in_sql(known: Evidence, file: File, mention: Mention) -> Verdict:
    """An ORM's own query language names models and attributes where SQL names tables and columns."""
    sought = known.sought
    names = {sought.table.lower()} if sought.kind == "column" and mention.word.lower() == sought.name.lower() else set()
    if mention.word in sought.attributes and file.front and file.front.title == "Java":
        names |= {holder.rpartition(":")[2].lower() for holder in sought.holders}
    if not names or mention.receiver == TABLE:
        return other("it is not the column's name")
    if mention.receiver in mention.tables and mention.receiver not in (*names, *[HOLE] * file.reflects):
        return other(f"it is a column of `{mention.receiver}`")
    is_there = not names.isdisjoint((mention.receiver, *mention.tables))
    if not is_there and _is_of_others(known, file, mention):
        return other("the SQL is about other tables")
    if known.resolver.is_linked(file, mention, sought.table.lower(), sought.rivals):
        return _LINKED
    if not is_there:
        return unknown("a piece of SQL names it, and its table is not known", 2)
    if not mention.receiver and mention.word.lower() in mention.tables:
        return unknown("it is also the name of a table there", 1)
    rivals = {name.lower() for name in (*sought.rivals, *(cls for _, cls, _ in known.declared))} - names
    is_alone = mention.receiver in names or rivals.isdisjoint(mention.tables)
    is_ours = not sought.namesakes or file.system in sought.systems
    if is_alone and is_ours and _is_statement(file) and not known.is_moved(file, mention):
        return this(f"SQL names it with `{sought.table}`")
    return unknown(f"SQL that is not read names it near `{sought.table}`", 3)


def _is_of_others(known: Evidence, file: File, mention: Mention) -> bool:
    """Where models declare no columns, a piece of SQL may be for a query of any table."""
    if not (file.reflects and known.speaks(file)):
        return bool(mention.tables) or not file.is_about
    if HOLE in mention.tables:
        return False
    has_rival = not known.sought.rivals.isdisjoint([mention.receiver] if mention.receiver else mention.tables)
    return has_rival or (not file.is_about if mention.tables else undeclared.is_anothers(known, file, ()))


def _is_statement(file: File) -> bool:
    """Text in a file of settings may as well be a description."""
    return file.kind != "settings" or file.at.path.endswith(".xml")


def sent_key(known: Evidence, file: File, mention: Mention) -> Verdict | None:
    """None for a mention that may read the key."""
    sought = known.sought
    if file.at.path in sought.senders or mention.remote or known.is_moved(file, mention):
        return other("it is on the sending side, or has moved")
    if file.front:
        is_read = mention.role == "key" or (mention.role == "attribute" and file.front.title == "TypeScript")
        is_read = is_read and mention.word == sought.name
        is_read |= mention.role == "declared" and not mention.is_call and file.system not in sought.systems
    else:
        is_read = file.kind == "source" or (file.is_about and mention.role != "entry")
    if not is_read or not (file.is_about or sought.streamed):
        return other("it reads no key")
    return _LINKED if known.resolver.is_linked(file, mention) else None


def read_key(known: Evidence, file: File, mention: Mention, holders: set[Holder]) -> Verdict:
    sought = known.sought
    if file.system in sought.followed:
        return other("all that its service does with the messages was followed")
    is_sole = sought.streamed and not sought.rivals and not is_everyday(sought.name)
    if file.is_about and mention.role == "key" and mention.word == sought.name and is_sole:
        return this(f"the file names `{sought.table}`, and nothing else has the key")
    if file.system in sought.systems and not file.is_about and not any(one.kind == "given" for one in holders):
        return other("nothing leads a message here")
    return unknown(f"its service names `{sought.table}`", 1 + file.is_about)
