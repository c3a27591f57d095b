"""A rubric as YAML that a person can edit, and that reads back to the same content."""

from collections.abc import Mapping
from typing import Any

import yaml

from ..reading.documents import EditableDumper, dump_yaml
from .dimension import Dimension
from .rubric import Rubric


class _Dumper(EditableDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _mapping(dumper: _Dumper, mapping: dict[Any, Any]) -> yaml.Node:
    on_one_line = all(isinstance(value, int) for value in mapping.values())
    return dumper.represent_mapping("tag:yaml.org,2002:map", mapping, flow_style=on_one_line)


_Dumper.add_representer(dict, _mapping)


def as_document(rubric: Rubric) -> dict[str, object]:
    """As a person would write it: a table's numbers as numbers in order, the guide after the question."""
    return {**rubric.as_json(), "dimensions": [_written(dimension) for dimension in rubric.dimensions]}


def _written(dimension: Dimension) -> dict[str, object]:
    document: dict[str, object] = dict(dimension.as_json())
    for name, table in dimension:
        if name in document and isinstance(table, dict) and all(isinstance(key, int) for key in table):
            document[name] = dict(sorted(table.items()))
    if "rules" in document:
        document["rules"] = document.pop("rules")
    return document


def document_yaml(document: Mapping[str, object]) -> str:
    return dump_yaml(document, _Dumper)


def as_yaml(rubric: Rubric) -> str:
    return document_yaml(as_document(rubric))
