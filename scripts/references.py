"""Write the reference pages from the tables that the code uses: `python -m scripts.references`."""

import json
import re
import types
import typing
from pathlib import Path

import msgspec
from msgspec import inspect

from anyy.conversation import views
from anyy.gateway import features
from anyy.gateway.methods import METHODS
from anyy.profile.settings import Settings
from anyy.ui.terminal.reference import reference as keys_reference

DOCS = Path(__file__).parent.parent / "docs"
MARK = "<!-- The rest of this page is written by scripts/references.py. -->"

SCALARS = {
    inspect.StrType: "string",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def type_name(kind):
    match kind:
        case inspect.Metadata():
            return type_name(kind.type)
        case inspect.UnionType():
            members = [each for each in kind.types if not isinstance(each, inspect.NoneType)]
            return " or ".join(map(type_name, members))
        case inspect.LiteralType():
            return ", ".join(f"`{value}`" for value in kind.values)
        case inspect.CollectionType():
            return f"list of {type_name(kind.item_type)}"
        case inspect.DictType():
            return "table"
        case inspect.StructType():
            return "Attachment" if kind.cls.__name__ == "Upload" else kind.cls.__name__
    return SCALARS[type(kind)]


def description(kind):
    if isinstance(kind, inspect.Metadata):
        return (kind.extra_json_schema or {}).get("description", "")
    return next(filter(None, map(description, getattr(kind, "types", ()))), "")


def default(field):
    if field.default in (None, msgspec.NODEFAULT, "", ()):
        return ""
    return f"`{json.dumps(field.default)}`"


def parameter(field):
    kind = type_name(field.type)
    notes = "; ".join(filter(None, ["" if kind == "string" else kind, default(field)]))
    return f"`{field.name}{'' if field.required else '?'}`" + (f" ({notes})" if notes else "")


def methods():
    features.load()
    rows = [
        [
            f"`{name}`",
            ", ".join(map(parameter, inspect.type_info(method.parameters).fields)),
            f"`{method.result}`",
            method.summary,
        ]
        for name, method in sorted(METHODS.items())
    ]
    legend = "`?` marks an optional parameter. A type other than string, and a default, follow it."
    header = ["Method", "Parameters", "Result", "What it does"]
    return f"## Methods\n\n{legend}\n\n{table(header, rows)}"


def hint_name(hint):
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Literal:
        return "|".join(arguments)
    if origin in (types.UnionType, typing.Union):
        return "|".join(map(hint_name, arguments))
    if origin is list:
        return f"[{hint_name(arguments[0])}]"
    return {"NoneType": "null", "str": "string"}.get(hint.__name__, hint.__name__)


def shapes():
    parts = ["## Shapes"]
    for name, shape in vars(views).items():
        if typing.is_typeddict(shape):
            fields = [
                f"{field}{'?' if field in shape.__optional_keys__ else ''}: {hint_name(hint)}"
                for field, hint in typing.get_type_hints(shape).items()
            ]
            parts += [f"### {name}", shape.__doc__, "```\n" + "\n".join(fields) + "\n```"]
    return "\n\n".join(parts)


def settings_table(name, section):
    title, path = (f"`[{name}]`", f"{name}.") if name else ("Top level", "")
    rows, subsections = [], []
    for field in section.fields:
        if isinstance(field.type, inspect.StructType):
            subsections.append(settings_table(path + field.name, field.type))
        elif isinstance(getattr(field.type, "value_type", None), inspect.StructType):
            subsections.append(settings_table(f"{path}{field.name}.NAME", field.type.value_type))
        else:
            kind = field.type
            rows.append([f"`{field.name}`", type_name(kind), default(field), description(kind)])
    about = re.sub(r"\s+", " ", section.cls.__doc__).strip()
    keys = table(["Key", "Type", "Default", "Meaning"], rows)
    return "\n\n".join([f"## {title}", about, keys, *subsections])


def after_mark(name, generated):
    written = (DOCS / name).read_text().partition(MARK)[0]
    return f"{written}{MARK}\n\n{generated}\n"


def pages():
    return {
        "keys.md": keys_reference(),
        "rpc.md": after_mark("rpc.md", f"{methods()}\n\n{shapes()}"),
        "settings.md": after_mark("settings.md", settings_table("", inspect.type_info(Settings))),
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text)
