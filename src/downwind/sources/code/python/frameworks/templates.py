"""Django's and Jinja's templates, which are run on paper with the variables that a view gives them."""

from downwind.model.place import Place
from downwind.model.walk import walk
from downwind.sources.code import form
from downwind.sources.code.evaluation.classes import Class, Function
from downwind.sources.code.evaluation.evaluator import Evaluator
from downwind.sources.code.evaluation.program import Scope
from downwind.sources.code.evaluation.rows import Row, Rows
from downwind.sources.code.evaluation.shapes import Shape, Slot, State, contents, state_of
from downwind.sources.code.evaluation.values import NOTHING, Args, Native, Outside, Value, flat, text, text_of
from downwind.sources.code.libraries.hooks import imports, into
from downwind.sources.code.python.frameworks.django.classes import bound_entity
from downwind.sources.code.python.hooks import HOOKS, calls, methods
from downwind.sources.code.python.markup import IMPORT, INCLUDE, lower_template

_LIBRARIES = "django flask quart jinja2 starlette fastapi"
_SUFFIXES = {
    "DetailView": "detail", "ListView": "list", "UpdateView": "form", "CreateView": "form",
    "DeleteView": "confirm_delete",
}  # fmt: skip
Variables = dict[str, Value]


def _paths(ev: Evaluator, names: Value | None, at: Place) -> list[str]:
    spelt = filter(None, map(text_of, flat([names])))
    return [path for name in spelt if (path := ev.program.ask("template", at.path.rpartition("/")[0], name))]


def _lowered(ev: Evaluator, path: str) -> tuple[form.Block, list[str]]:
    """A template, and the names of those that it includes."""

    def compute(fresh: Evaluator) -> tuple[form.Block, list[str]]:
        body = lower_template(fresh.program.world.text(path)) if fresh.program.ask("text", path) else ()
        found = (one for one in walk(body) if isinstance(one, form.Call) and form.last_name(one) in (INCLUDE, IMPORT))
        return body, sorted({one.args[0].value.text for one in found if isinstance(one.args[0].value, form.Text)})

    nothing: tuple[form.Block, list[str]] = (), []
    return ev.program.once(ev.program.memory, ("template", path), compute, nothing)


def _reach(ev: Evaluator, path: str) -> frozenset[str]:
    """A template and all that it includes."""

    def compute(fresh: Evaluator) -> frozenset[str]:
        reached = [path]
        for one in reached:
            at = fresh.place(one, 1)
            inner = (found for name in _lowered(fresh, one)[1] for found in _paths(fresh, text(name, at), at))
            reached += [other for other in dict.fromkeys(inner) if other not in reached]
        return frozenset(reached)

    return ev.program.once(ev.program.memory, ("includes", path), compute, frozenset([path]))


def render(ev: Evaluator, names: Value | None, variables: Variables, at: Place) -> Value:
    for path in _paths(ev, names, at):
        ev.effects.consults += [(one, 0) for one in sorted(_reach(ev, path))]
        _run(ev, path, variables, (), set())
    return NOTHING


def _run(ev: Evaluator, path: str, variables: Variables, outer: tuple[str, ...], done: set[object]) -> Scope:
    """It is worth running with rows, or where names are sought in it, and once for each set of rows."""
    scope = Scope(path, None, dict(variables))
    rows = {name: kinds for name, value in variables.items() if (kinds := _kinds(ev, value))}
    key = (path, *sorted(rows.items()))
    is_wanted = not ev.watch.paths.isdisjoint(_reach(ev, path)) if ev.watch else bool(rows)
    if path in outer or (variables and (key in done or not is_wanted)):
        return scope
    done.add(key)

    def include(now: Evaluator, args: Args) -> Value:
        given = {} if args.plain[1:] else _visible(now.scope)
        for one in _paths(now, args.first, args.at):
            _run(now, one, given | args.named, (*outer, path), done)
        return NOTHING

    def module(now: Evaluator, args: Args) -> Value:
        scopes = [_run(now, one, {}, (*outer, path), done) for one in _paths(now, args.first, args.at)]
        return Shape(now, args.at, State({k: Slot(v, args.at) for one in scopes for k, v in one.names.items()}))

    scope.names |= {INCLUDE: Native(include), IMPORT: Native(module)}
    # A template may be shared by views that give one name to different models, so no name in it is surely wrong.
    outermost, ev.outermost = ev.outermost, ev.outermost or ev.here
    try:
        ev.run(_lowered(ev, path)[0], scope)
    finally:
        ev.outermost = outermost
    return scope


def _kinds(ev: Evaluator, value: Value) -> tuple[str, ...]:
    return tuple(sorted({one.label for one in contents(ev, value) if isinstance(one, Row | Rows)}))


def _visible(scope: Scope | None) -> Variables:
    return {} if scope is None else _visible(scope.parent) | scope.names


def _variables(ev: Evaluator, context: Value | None, at: Place) -> Variables:
    return {name: slot.value for name, slot in state_of(ev, context, at).slots.items()} if context else {}


@calls("django starlette fastapi", "render render_to_string render_to_response TemplateResponse SimpleTemplateResponse")
@calls("flask quart", "render_template stream_template")
def _shortcut(ev: Evaluator, callee: Outside, args: Args) -> Value | None:
    if made := callee.made_by("get_template", "select_template"):
        return render(ev, made.first, _variables(ev, args.get(0, "context"), args.at) | args.named, args.at)
    position = next((at for at, one in enumerate(args.plain) if any(map(text_of, flat([one])))), len(args.plain))
    names, context = args.get(position, "template_name", "template", "name"), args.get(position + 1, "context")
    return render(ev, names, args.named | _variables(ev, context, args.at), args.at) if names else None


@methods("render TemplateResponse get_template")
def _method(ev: Evaluator, receiver: Value, name: str, args: Args) -> Value | None:
    """An environment or a set of templates, wherever it came from."""
    if not imports(ev, _LIBRARIES) and not isinstance(receiver, Outside):
        return None
    callee = (receiver if isinstance(receiver, Outside) else Outside("jinja2")).child(name)
    return callee.result(args) if name == "get_template" else _shortcut(ev, callee, args)


def _show(ev: Evaluator, cls: Class, more: Variables) -> None:
    """What a generic view gives its template."""
    entity, at = bound_entity(ev, cls), ev.at(cls.scope, cls.node.line)
    suffix = next((_SUFFIXES[base.label] for base in cls.outside(ev) if base.label in _SUFFIXES), "")
    names, variables = cls.member(ev, "template_name"), _variables(ev, cls.member(ev, "extra_context"), at)
    if entity and entity.cls and suffix:
        model = entity.cls.label.lower()
        app = entity.cls.scope.path.partition("/models")[0].rpartition("/")[2]
        names = names or text(f"{app}/{model}_{suffix}.html", at)
        words = ("object_list", f"{model}_list", "page_obj") if suffix == "list" else ("object", model)
        own = text_of(cls.member(ev, "context_object_name"))
        value = entity.collection(entity) if suffix == "list" else Row(entity)
        variables |= dict.fromkeys((*words, *filter(None, [own])), value)
    if names:
        render(ev, names, variables | more, at)


@into(HOOKS.on_class)
def _view(ev: Evaluator, cls: Class) -> None:
    if cls.node.bases and imports(ev, "django"):
        _show(ev, cls, {})


@into(HOOKS.on_result)
def _context(ev: Evaluator, function: Function, result: Value) -> None:
    """A view's own additions, and what an inclusion tag gives its template."""
    if function.node.name == "get_context_data" and function.owner:
        _show(ev, function.owner, _variables(ev, result, ev.here))
    for mark in function.node.decorators:
        if isinstance(mark, form.Call) and form.last_name(mark) == "inclusion_tag":
            args = ev.arguments(mark, function.scope)
            render(ev, args.first, _variables(ev, result, args.at), args.at)
