"""One typed function with a docstring defines a tool and its schema."""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_type_hints

import msgspec

from anyy.conversation.entries import Attachment, Entry, ToolCall, Value
from anyy.conversation.errors import Failed
from anyy.conversation.prompt import ToolSpec
from anyy.conversation.validation import validate
from anyy.profile.profile import Profile
from anyy.tools.context import ToolContext

NAME_LENGTH = 64
VALID_NAME = re.compile(rf"[A-Za-z0-9_-]{{1,{NAME_LENGTH}}}")  # what every provider takes


class Output(Value, frozen=True):
    text: str
    is_error: bool = False
    diff: str | None = None  # shown to the user, not to the model
    attachments: tuple[Attachment, ...] = ()  # images for the model
    objects: tuple[str, ...] = ()  # to keep for as long as this result
    store: str | None = None  # the branch's new Codemode store, which must be among `objects`
    loaded: tuple[str, ...] = ()  # tools to offer from now on

    def entry(self, kind: Literal["tool_result", "inner_call"], call: ToolCall) -> Entry:
        return Entry(
            kind,
            self.text,
            call_id=call.id,
            tool=call.name,
            is_error=self.is_error,
            diff=self.diff,
            attachments=self.attachments,
            objects=self.objects,
        )


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    run: Callable[[ToolContext, dict[str, Any]], Awaitable[Output]]
    together: bool = False  # may run beside its neighbours in a batch
    resumable: bool = False  # may be run again after a crash, or beside a question
    asks_first: bool = True  # False if it asks for itself, or needs no approval
    is_offered: Callable[[Profile], bool] = lambda _profile: True


def tool(
    *,
    together: bool = False,
    resumable: bool = False,
    asks_first: bool = True,
    is_offered: Callable[[Profile], bool] = lambda _profile: True,
) -> Callable[[Callable[..., Any]], Tool]:
    """Define a tool, with the traits of `Tool`.

    The function returns text or an `Output`, and raises an `AnyyError` to tell the model what
    went wrong. A parameter named `context` receives the `ToolContext`. A plain function runs in
    a thread. Describe a parameter with `Annotated[int, "what it means"]`.
    """

    def define(function: Callable[..., Any]) -> Tool:
        if not VALID_NAME.fullmatch(function.__name__):
            raise ValueError(f"A tool's name is up to {NAME_LENGTH} ASCII letters, digits and `_`")
        arguments_type = _arguments_of(function)
        takes_context = "context" in inspect.signature(function).parameters

        async def run(context: ToolContext, arguments: dict[str, Any]) -> Output:
            values = msgspec.structs.asdict(validate(arguments, arguments_type))
            if takes_context:
                values["context"] = context
            if inspect.iscoroutinefunction(function):
                with _no_exit():
                    result = await function(**values)
            else:
                result = await context.in_thread(lambda: _no_exit()(function)(**values))
            return result if isinstance(result, Output) else Output(str(result))

        description = " ".join((function.__doc__ or "").split())
        spec = ToolSpec(function.__name__, description, _schema(arguments_type))
        return Tool(spec, run, together, resumable, asks_first, is_offered)

    return define


def tools_in(module: object) -> list[Tool]:
    return [member for member in vars(module).values() if isinstance(member, Tool)]


@contextmanager
def _no_exit() -> Iterator[None]:
    """A plugin that calls `sys.exit`, as argparse does, must not end the gateway."""
    try:
        yield
    except SystemExit as error:
        raise Failed(f"The tool exited ({error.code}).") from None


def _arguments_of(function: Callable[..., Any]) -> type[msgspec.Struct]:
    hints = get_type_hints(function, include_extras=True)
    fields: list[Any] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if name != "context":
            default = [] if parameter.default is parameter.empty else [parameter.default]
            fields.append((name, _described(hints.get(name, Any)), *default))
    return msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)


def _described(hint: Any) -> Any:
    texts = [note for note in getattr(hint, "__metadata__", ()) if isinstance(note, str)]
    return Annotated[hint, msgspec.Meta(description=texts[0])] if texts else hint


def _schema(arguments_type: type[msgspec.Struct]) -> dict[str, Any]:
    _, definitions = msgspec.json.schema_components([arguments_type])
    schema: dict[str, Any] = definitions.pop("Arguments")
    del schema["title"]
    for field in schema["properties"].values():
        if "enum" in field and all(isinstance(choice, str) for choice in field["enum"]):
            field["type"] = "string"  # strict providers refuse choices without a type
    return schema | {"$defs": definitions} if definitions else schema
