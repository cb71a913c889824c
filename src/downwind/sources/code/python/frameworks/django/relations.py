"""The ways back along Django's relations, which only the model at the other end declares."""

from functools import partial

from downwind.sources.code.evaluation.classes import Class
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.rows import Link
from downwind.sources.code.evaluation.values import text_of
from downwind.sources.code.python import declarations, models
from downwind.sources.code.python.frameworks.django import models as django_models
from downwind.sources.code.words import bare


def back(ev: Evaluator, name: str, to: Class | None, path: str) -> Link | None:
    """The relation that `name` follows from the model `to`, or from Django's own user."""
    stem = name.removesuffix("_set")
    named = models.classes_near(ev, declarations.BACK + name, path)
    for cls in (*named, *models.classes_near(ev, declarations.MODEL + bare(stem), path, bare(stem))):
        declared = django_models.declared_by(ev, cls)
        if declared is None or declared.abstract:
            continue
        follow = partial(django_models.follow, cls=cls)
        if to in declared.parents and cls.label.lower() == name:
            return Link(follow)
        for key, (member, target) in declared.members.items():
            names = member.back.split() or [cls.label.lower(), cls.label.lower() + "_set", declared.back]
            if member.target and name in names:
                found = django_models.find_model(ev, target, cls, member.at.path)
                is_user = found is None and "user" in (text_of(target) or getattr(target, "label", "")).lower()
                if found in to.classes(ev) if to else is_user:
                    return Link(follow, not member.single, key)
    return None
