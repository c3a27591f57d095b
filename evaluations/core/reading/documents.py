"""YAML documents (rubrics, studies, systems, judges) and their validation."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

import pydantic
import yaml
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import ErrorDetails

from ..errors import SHOWN_PROBLEMS, Refused
from ..limits import is_storable
from ..wording import listed
from .problems import quoted
from .yamltext import load_yaml as load_yaml


def _storable(text: str) -> str:
    if not is_storable(text):
        raise ValueError("holds a NUL or half of a surrogate pair, which cannot be stored. Remove it")
    return text


Text = Annotated[str, pydantic.AfterValidator(_storable)]
Line = Annotated[
    str,
    pydantic.StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    pydantic.AfterValidator(_storable),
]


class Document(pydantic.BaseModel):
    """Base of everything that users write in YAML: a misspelt key is refused, not ignored."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )


D = TypeVar("D", bound=pydantic.BaseModel)


class Dumper(yaml.SafeDumper):
    lines_style: str | None = None

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = self.lines_style if "\n" in data else None
        # Outside double quotes these count as line breaks, and would come back as spaces.
        if re.search("[\x85\u2028\u2029]", data):
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


Dumper.add_representer(str, Dumper.represent_str)


class EditableDumper(Dumper):
    """For a file that a person goes on with: a text's lines as they are, and no aliases."""

    lines_style = "|"

    def ignore_aliases(self, data: Any) -> bool:
        return True


def dump_yaml(value: Any, dumper: type[Dumper] = Dumper) -> str:
    return yaml.dump(value, Dumper=dumper, sort_keys=False, allow_unicode=True, width=100)


def validated(model: type[D], value: Any, where: str) -> D:
    """Check `value` against `model`, and refuse with every problem at once."""
    if not isinstance(value, dict):
        lead = "the file is empty. Write" if value is None else "expected"
        raise Refused(f"{where}: {lead} keys and values, such as `name: …`.")
    try:
        return model.model_validate(value)
    except pydantic.ValidationError as error:
        raise Refused(*_explain(error.errors(), value, model, where)) from None


def read_document(model: type[D], source: str | bytes, where: str) -> D:
    return validated(model, load_yaml(source, where), where)


def _explain(
    problems: list[ErrorDetails], value: Any, model: type[pydantic.BaseModel], where: str
) -> list[str]:
    inside = {p["loc"][:end] for p in problems for end in range(len(p["loc"]))}
    unknown = [p["loc"] for p in problems if p["type"] == "extra_forbidden"][:SHOWN_PROBLEMS]
    schema = model.model_json_schema() if unknown else {}
    missing = {p["loc"] for p in problems if p["type"] == "missing"}
    meant = {}
    for *parent, key in unknown:
        wanted = {str(place[-1]) for place in missing if list(place[:-1]) == parent}
        typed, known = str(key).lower()[:100], _keys_of(schema, parent[-1] if parent else "") - {key}
        for close in get_close_matches(typed, wanted, 1) or get_close_matches(typed, known, 1, 0.7):
            meant[(*parent, key)] = close
    misspelt = {(*place[:-1], key) for place, key in meant.items()}

    sentences = []
    for problem in problems:
        location, kind = problem["loc"], problem["type"]
        # Both only follow from another problem: pydantic counts a list without its bad entries.
        if (kind == "too_short" and location in inside) or (kind == "missing" and location in misspelt):
            continue
        place = list(_place(location, value))
        if kind == "missing":
            cause = f"{quoted(str(location[-1]))} is missing. Add it"
        elif kind in ("extra_forbidden", "invalid_key"):
            cause = f"unknown key {quoted(str(location[-1]))}. "
            if location in meant:
                cause += f'Write "{meant[location]}", or remove it'
            elif problem["input"] is None:
                cause += "Remove it. Inside {…}, put quotes around a text that holds a comma"
            else:
                cause += "Remove it"
        else:
            cause = cause_of(problem)
        if kind in ("missing", "extra_forbidden", "invalid_key"):
            place = place[:-1] if place[-1:] == [str(location[-1])] else place
        sentences.append(f"{', '.join([where, *place])}: {cause}.")
    return list(dict.fromkeys(sentences))


def _keys_of(schema: JsonSchemaValue, tag: object) -> set[str]:
    """Those of the kind that pydantic's union tag names. If it names none, those of the whole document."""
    shapes = [part.get("properties", {}) for part in [schema, *schema.get("$defs", {}).values()]]
    kinds = [shape.get("kind", {}) for shape in shapes]
    own = [
        shape
        for shape, kind in zip(shapes, kinds, strict=True)
        if tag in kind.get("enum", [kind.get("const")])
    ]
    return {key for shape in own or shapes for key in shape}


_WANTED = {
    "string": "text",
    "int": "a whole number",
    "float": "a number, with a decimal point if any",
    "finite": "a number",
    "bool": "true or false",
    "tuple": 'a list, with "- " before each entry',
    "list": 'a list, with "- " before each entry',
    "dict": "keys and values",
    "model": "keys and values",
}
_BOUNDS = {
    "greater_than": "is too low. Write more than {gt}",
    "greater_than_equal": "is too low. Write {ge} or more",
    "less_than": "is too high. Write less than {lt}",
    "less_than_equal": "is too high. Write {le} or less",
    "string_too_long": "is too long. Keep to {max_length} characters",
    "too_long": "has {actual_length} entries. Keep to {max_length}",
    "too_short": "has too few entries. Give at least {min_length}",
}


def cause_of(problem: ErrorDetails) -> str:
    kind, given, context = problem["type"], problem["input"], problem.get("ctx", {})
    if isinstance(given, dict | list | tuple):
        shown = "a set of keys" if isinstance(given, dict) else "the list"
    else:
        shown = quoted(str(given).lower() if isinstance(given, bool) else str(given))
    if kind == "union_tag_not_found":
        key = context["discriminator"].strip("'")
        typed = (
            [k for k in given if get_close_matches(str(k).lower(), [key])] if isinstance(given, dict) else []
        )
        return (
            f'unknown key {quoted(str(typed[0]))}. Write "{key}"' if typed else f'"{key}" is missing. Add it'
        )
    if kind == "union_tag_invalid":
        known = listed(re.findall("'(.*?)'", context["expected_tags"]), 20, "or")
        key = context["discriminator"].strip("'")
        return f"{quoted(context['tag'])} is not a known {key}. Write {known}"
    if kind in ("value_error", "assertion_error"):
        return problem["msg"].partition(", ")[2].rstrip(".")
    if given is None or (isinstance(given, str) and not given.strip()):
        return "is empty. Fill it in, or remove the key"
    if kind in ("literal_error", "enum"):
        return f"{shown} is not a choice here. Write {context['expected'].replace(chr(39), '')}"
    if kind in _BOUNDS:
        limits = {name: str(limit).removesuffix(".0") for name, limit in context.items()}
        return f"{shown} {_BOUNDS[kind].format(**limits)}"
    if kind == "string_type":
        return f"{shown} is not read as text. Put quotes around the text"
    if kind.endswith(("_type", "_parsing", "_from_float", "_number")) and kind.split("_")[0] in _WANTED:
        return f"{shown} does not fit here. Write {_WANTED[kind.split('_')[0]]}"
    if kind == "string_pattern_mismatch":
        return f"{shown} has characters that are not allowed here. Keep to the form {context['pattern']}"
    message = problem["msg"].replace("Input should", "should").replace("String should", "should")
    return message[0].lower() + message[1:]


def _place(location: tuple[int | str, ...], value: Any) -> Iterator[str]:
    """Name list entries by their key or id, and leave out the union tags that pydantic adds."""
    for index, step in enumerate(location):
        if isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
            name = (value.get("key") or value.get("id")) if isinstance(value, dict) else None
            yield quoted(name) if name and isinstance(name, str) else f"entry {step + 1}"
        elif isinstance(value, dict) and step in value:
            value = value[step]
            yield str(step)
        elif (
            index == len(location) - 1
            and isinstance(value, dict)
            and step not in (value.get("kind"), "[key]")
        ):
            yield str(step)
