"""Tells the YAML of a semantic layer from all other YAML, and reads it."""

import re
from collections.abc import Callable

from downwind.link.definitions import Definitions

_CUBE = re.compile(r"""^["']?cubes["']?\s*:|\bjoin_path["']?\s*:""", re.MULTILINE)
_METRICFLOW = re.compile(
    r"\b(?:semantic_models?|type_params|calculation_method|input_metrics?|base_metric|numerator|time_spines?"
    r"""|time_spine_table_configurations|saved_quer(?:y|ies))["']?\s*:"""
)
_METRICS = re.compile(r"""^["']?metrics["']?\s*:""", re.MULTILINE)
_SURELY = re.compile(r"^(?:cubes|semantic_models?)\s*:|\btype_params\s*:", re.MULTILINE)


def read_definitions(text: str, dialect: str, render: Callable[[str], str] | None = None) -> Definitions:
    """`render` is given for a file of a dbt project."""
    is_cube = render is None and bool(_CUBE.search(text))
    if not (is_cube or _METRICFLOW.search(text) or (render and _METRICS.search(text))):
        return Definitions()
    from downwind.model import yaml
    from downwind.sources.semantic.cube import Cube
    from downwind.sources.semantic.metricflow import MetricFlow

    reader = Cube("cube", dialect) if is_cube else MetricFlow("metricflow", dialect, render or str)
    try:
        if is_cube and re.search(r"\{[{%#]", text):
            from downwind.sources.semantic.templates import rendered_documents

            documents = rendered_documents(text, reader.found)
        else:
            documents = yaml.load_all(text, duplicates=True, yes_no=True)
    except yaml.YamlError as error:
        if not (render or _SURELY.search(text)):
            return Definitions()
        why = f"it is not valid YAML{' once its Jinja is rendered' * is_cube * ('{%' in text)}: {error}"
        # dbt's own reader reports its files.
        return Definitions(reader.found.tool, gaps=[] if render else [(error.line, why)], unread=True)
    for document in (document for document in documents if isinstance(document, dict)):
        if isinstance(reader, Cube):
            reader.document(document)
        else:
            reader.document(document, in_dbt=render is not None)
    found = reader.found
    return found if found.models or found.metrics or found.queries or found.spines or found.gaps else Definitions()
