"""Check plain data against a type, with errors that a person can act on."""

import difflib
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from anyy.conversation.errors import Invalid

T = TypeVar("T")


def validate(data: Any, kind: type[T], *, any_case: bool = False) -> T:
    """With `any_case`, for files that people type, names and choices match in any letter case."""
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError:
        data = _conform(data, inspect.type_info(kind), "", any_case)
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$.")
        path = path.rstrip("`")
        raise Invalid(f"`{path}`: {cause}." if path else f"{cause}.", field=path) from None


def suggestion(name: str, known: Iterable[str]) -> str:
    known = sorted(known)
    if nearest := difflib.get_close_matches(name[:80].lower(), known, n=1):
        return f"Did you mean `{nearest[0]}`?"
    return f"Choose from: {', '.join(known)}." if known else "None is taken here."


def _conform(data: Any, kind: inspect.Type, path: str, any_case: bool) -> Any:
    match kind, data:
        case inspect.Metadata(), _:
            return _conform(data, kind.type, path, any_case)
        case inspect.UnionType(), _:
            for member in kind.types:
                data = _conform(data, member, path, any_case)
        case inspect.StructType(), dict():
            return _conform_fields(data, kind, f"{path}." if path else "", any_case)
        case inspect.DictType(), dict():
            return {
                key: _conform(value, kind.value_type, f"{path}.{key}", any_case)
                for key, value in data.items()
            }
        case inspect.CollectionType(), list():
            return [_conform(item, kind.item_type, path, any_case) for item in data]
        case inspect.LiteralType(), str():
            data = data.lower() if any_case else data
            if data not in kind.values:
                choices = ", ".join(map(str, kind.values))
                raise Invalid(
                    f"`{path}` cannot be {data[:80]!r}. Use one of: {choices}.", field=path
                )
    return data


def _conform_fields(
    data: dict[str, Any], kind: inspect.StructType, prefix: str, any_case: bool
) -> dict[str, Any]:
    fields = {field.encode_name: field.type for field in kind.fields}
    result = {}
    for key, value in data.items():
        name = key.lower() if any_case else key
        path = prefix + key[:80]
        if name in result:
            raise Invalid(f"`{path}` is given twice. Remove one.", field=path)
        if name in fields:
            result[name] = _conform(value, fields[name], path, any_case)
        elif kind.forbid_unknown_fields:
            raise Invalid(f"Unknown key `{path}`. {suggestion(key, fields)}", field=path)
    return result
