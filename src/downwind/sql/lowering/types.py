"""Lowers sqlglot's types to our own."""

from sqlglot import exp

from downwind.model.types import UNKNOWN, Type, sql_type


def lowered_type(node: exp.Expr | None, dialect: str) -> Type:
    if not isinstance(node, exp.DataType):
        return UNKNOWN
    kind = node.args.get("kind") if node.this == exp.DType.USERDEFINED else None
    if node.this == exp.DType.ARRAY:
        element = lowered_type(node.expressions[0], dialect) if node.expressions else UNKNOWN
        return Type("array", f"{element}[]", element=element)
    name = str(kind or getattr(node.this, "value", "interval"))
    sizes = ",".join(size.name for size in node.expressions if isinstance(size, exp.DataTypeParam))
    # sqlglot has already mapped each dialect's names to its own, in which FLOAT has 32 bits.
    name = {"FLOAT": "real"}.get(name, name)
    return sql_type(f"{name}({sizes})" if sizes else name, dialect if "INT" in name else "")
