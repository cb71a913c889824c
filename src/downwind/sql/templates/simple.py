"""Renders the commonest templates without compiling them: text, and calls whose arguments are literals.

Compiling a template to Python costs more than parsing its SQL, and most dbt models are only this.
"""

from collections.abc import Iterator
from typing import Any

from jinja2 import nodes
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment

_SIMPLE = (
    nodes.Output, nodes.TemplateData, nodes.Call, nodes.Name, nodes.Getattr, nodes.Const, nodes.Keyword, nodes.List,
    nodes.Dict, nodes.Pair,
)  # fmt: skip


def is_simple(tree: nodes.Template) -> bool:
    for node in tree.find_all(nodes.Node):
        if type(node) not in _SIMPLE or (isinstance(node, nodes.Call) and (node.dyn_args or node.dyn_kwargs)):
            return False
    return True


def pieces(tree: nodes.Template, sandbox: SandboxedEnvironment, context: Context) -> Iterator[str]:
    """Every look-up and call goes through the sandbox, just as in compiled code."""

    def value(node: Any) -> Any:
        if isinstance(node, nodes.TemplateData):
            return node.data
        if isinstance(node, nodes.Const):
            return node.value
        if isinstance(node, nodes.Name):
            return context.resolve(node.name)
        if isinstance(node, nodes.Getattr):
            return sandbox.getattr(value(node.node), node.attr)
        if isinstance(node, nodes.List):
            return [value(item) for item in node.items]
        if isinstance(node, nodes.Dict):
            return {value(pair.key): value(pair.value) for pair in node.items}
        function, args = value(node.node), [value(arg) for arg in node.args]
        return sandbox.call(context, function, *args, **{one.key: value(one.value) for one in node.kwargs})

    return (str(value(node)) for output in tree.body for node in output.iter_child_nodes())
