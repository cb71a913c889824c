"""The row of the user who is signed in, which Django and Flask-Login hand over."""

from downwind.model.place import Place
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Row, fetched_by
from downwind.sources.code.evaluation.values import Outside, Unknown, Value
from downwind.sources.code.libraries.hooks import imports
from downwind.sources.code.python import declarations, models
from downwind.sources.code.python.frameworks.django import models as django_models
from downwind.sources.code.python.settings import django_setting


class StockUser(Unknown):
    """Django's own user. Its table is not the repository's, but the relations that lead back from it are."""

    def attr(self, ev: Evaluator, name: str, at: Place) -> Value:
        link = django_models.back(ev, name, None, at.path)
        target = link.target(ev) if link else None
        if link is None or target is None:
            return Unknown(label=name)
        target.read(ev, link.key, at, "join")
        return target.collection(target) if link.many else Row(target)


def of_request(ev: Evaluator) -> Value | None:
    at = ev.span[0] if ev.span[0].path else ev.here
    if not imports(ev, "django") or ev.declaring:
        return None
    cls = django_models.find_model(ev, django_setting(ev, "AUTH_USER_MODEL", at), None, at.path)
    entity = django_models.entity_of(ev, cls) if cls else None
    return Row(entity, guessed=True) if entity else StockUser(label="user")


def of_library(ev: Evaluator, value: Outside, at: Place) -> Value | None:
    if value.label != "current_user" or value.library not in ("flask_login", "flask_security", "quart_auth"):
        return None
    for module in ev.program.modules("defines", at.path.rpartition("/")[0], declarations.USER_LOADER)[:1]:
        for node in module.body.body:
            if isinstance(node, form.Function) and "user_loader" in map(form.last_name, node.decorators):
                found = fetched_by(ev, Function(node, module.scope), lambda _, one: isinstance(one, Row))
                if isinstance(found, Row):
                    return Row(found.entity, guessed=True)
    entity = models.entity_named(ev, "user", at.path)
    return Row(entity, guessed=True) if entity else None
