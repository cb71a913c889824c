"""Which schema object of a contract its events are about, and the subject that they are sent under."""

from downwind.contracts.model import Contract, SchemaObject
from downwind.model.errors import DownwindError, did_you_mean


def subject_of(contract: Contract, wanted: str | None = None) -> tuple[str, SchemaObject]:
    """The object that `wanted` names, else the only one, else the only topic.

    Its subject is its `physicalName`, else its `name`, without a system such as `kafka:` in front.
    """
    where, found = contract.path or "The contract", list(contract.schema)
    if not found:
        raise DownwindError(f"{where} describes no event. Add one under `schema`.")
    if wanted is not None:
        # Several kinds of event may share a topic, so a name comes before a subject.
        found = [one for one in found if one.name == wanted] or [
            one for one in found if wanted in (one.asset_name, _subject(one))
        ]
    elif found[1:]:
        found = [one for one in found if contract.is_topic(one)] or found
    names = [one.name for one in found or contract.schema]
    if not found:
        close = did_you_mean(str(wanted), [*names, *map(_subject, contract.schema)])
        raise DownwindError(f"{where} has no subject `{wanted}`.{close or ' It has ' + ', '.join(names) + '.'}")
    if found[1:]:
        raise DownwindError(f'{where} describes {", ".join(names)}. Choose one, as in `subject="{names[0]}"`.')
    if not _subject(found[0]):
        raise DownwindError(f"{where}:{found[0].line}: the schema object has no name. Give it a `name`.")
    return _subject(found[0]), found[0]


def _subject(one: SchemaObject) -> str:
    return one.asset_name.rpartition(":")[2]
