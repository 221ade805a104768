"""One typed function with a docstring defines a tool and its schema."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, get_type_hints

import msgspec

from anyy.conversation.entries import Attachment, Value
from anyy.conversation.prompt import ToolSpec
from anyy.conversation.validation import validate
from anyy.profile.settings import Settings
from anyy.tools.context import ToolContext


class Output(Value, frozen=True):
    text: str
    is_error: bool = False
    diff: str | None = None  # shown to the user, not to the model
    attachments: tuple[Attachment, ...] = ()  # images for the model
    objects: tuple[str, ...] = ()  # to keep for as long as this result
    store: str | None = None  # the branch's new Codemode store, which must be among `objects`
    loaded: tuple[str, ...] = ()  # tools to offer from now on


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    run: Callable[[ToolContext, dict[str, Any]], Awaitable[Output]]
    together: bool = False  # may run beside its neighbours in a batch
    resumable: bool = False  # may be run again after a crash, or beside a question
    asks_first: bool = True  # False if it asks for itself, or needs no approval
    is_offered: Callable[[Settings], bool] = lambda _settings: True


def tool(**traits: Any) -> Callable[[Callable[..., Any]], Tool]:
    """Define a tool, with the traits of `Tool`.

    The function returns text or an `Output`, and raises an `AnyyError` to tell the model what
    went wrong. A parameter named `context` receives the `ToolContext`. A plain function runs in
    a thread. Describe a parameter with `Annotated[int, "what it means"]`.
    """

    def define(function: Callable[..., Any]) -> Tool:
        arguments_type = _arguments_of(function)
        takes_context = "context" in inspect.signature(function).parameters

        async def run(context: ToolContext, arguments: dict[str, Any]) -> Output:
            values = msgspec.structs.asdict(validate(arguments, arguments_type))
            if takes_context:
                values["context"] = context
            if inspect.iscoroutinefunction(function):
                result = await function(**values)
            else:
                result = await context.in_thread(lambda: function(**values))
            return result if isinstance(result, Output) else Output(str(result))

        description = " ".join((function.__doc__ or "").split())
        return Tool(
            ToolSpec(function.__name__, description, _schema(arguments_type)), run, **traits
        )

    return define


def _arguments_of(function: Callable[..., Any]) -> type[msgspec.Struct]:
    hints = get_type_hints(function, include_extras=True)
    fields: list[Any] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if name != "context":
            default = [] if parameter.default is parameter.empty else [parameter.default]
            fields.append((name, _described(hints[name]), *default))
    return msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)


def _described(hint: Any) -> Any:
    texts = [note for note in getattr(hint, "__metadata__", ()) if isinstance(note, str)]
    return Annotated[hint, msgspec.Meta(description=texts[0])] if texts else hint


def _schema(arguments_type: type[msgspec.Struct]) -> dict[str, Any]:
    _, definitions = msgspec.json.schema_components([arguments_type])
    schema: dict[str, Any] = definitions.pop("Arguments")
    del schema["title"]
    return schema | {"$defs": definitions} if definitions else schema
